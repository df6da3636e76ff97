// eslint-disable-next-line @typescript-eslint/no-require-imports -- mocha loads reporters with require
const { reporters, Runner } = require("mocha");

/** Mocha's usual report, closed by one plain line of counts. */
module.exports = class extends reporters.Spec {
  constructor(runner, options) {
    super(runner, options);
    runner.once(Runner.constants.EVENT_RUN_END, () => {
      const { passes, failures, pending } = this.stats;
      console.log(`${passes} passed, ${failures} failed${pending > 0 ? `, ${pending} skipped` : ""}`);
    });
  }
};
