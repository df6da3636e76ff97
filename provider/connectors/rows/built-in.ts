// Connectors with no data behind them.
import { isSource, type Connector } from "../connector";
import { naming, ownName } from "../judgements";

export const datagen: Connector = {
  names: ["datagen", "faker"],
  implied: ownName,
  datasets: () => [],
  rules: [
    naming(/^table$/),
    // A sequence stores the numbers that it has yet to give.
    { keys: /^fields\..*\.kind$/, when: isSource, effect: "ignored", fallback: "random" },
    { keys: /^fields\..*\.(start|end)$/, when: isSource, effect: "ignored" },
  ],
  holdsPendingWrites: false,
};

export const discarding: Connector = {
  names: ["print", "blackhole"],
  datasets: () => [],
  rules: [],
  holdsPendingWrites: false,
};
