import { Draw } from "./draw";
import { inputsOf, type Job, type Query, type Stage } from "./job";
import { optionSets, without } from "./options";
import type { Random } from "./random";
import { relationOf } from "./relations";

/** The job that is being edited, and one of its queries. */
export class Editor extends Draw {
  readonly query: Query;

  constructor(
    random: Random,
    readonly edited: Job,
  ) {
    super(random, edited);
    this.query = random.pick(edited.queries);
  }

  someInput() {
    return this.random.pick([...inputsOf(this.query).values()]);
  }

  someBranch() {
    return this.random.pick(this.someInput().branches);
  }

  someStage<Kind extends Stage["kind"]>(...kinds: Kind[]) {
    const fits = (stage: Stage): stage is Extract<Stage, { kind: Kind }> => kinds.includes(stage.kind as Kind);
    return this.random.pick(this.query.stages.filter(fits));
  }

  /** What the stage reads, or with `offset` 1 what it gives. */
  relationAt(stage: Stage, offset = 0) {
    const { input, stages } = this.query;
    return relationOf({ input, stages: stages.slice(0, stages.indexOf(stage) + offset) });
  }

  someValue() {
    return this.random.pick(this.query.outputs.filter(({ key, column }) => !key && column));
  }

  insert<T>(items: T[], item: T): void {
    items.splice(this.random.chance(0.5) ? items.length : this.random.between(0, items.length), 0, item);
  }

  write(column: string): void {
    this.insert(this.query.outputs, { name: this.name(`${column}_`), column });
  }

  toggle(name: keyof typeof optionSets): void {
    const [{ options }, set] = [this.edited, optionSets[name]];
    this.edited.options = Object.keys(set)[0]! in options ? without(options, set) : { ...options, ...set };
  }
}
