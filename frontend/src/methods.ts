/** The forecasting methods in plain words, by family. */

export const FAMILIES: Record<string, Record<string, string>> = {
  Learned: {
    auto: "Automatic",
    attention: "Attention",
    boosting: "Boosted trees",
    mixture: "Mix of past rates",
    convlstm: "Convolutional LSTM",
  },
  Counts: {
    count: "Count map",
    "all-history": "All-history counts",
    smoothing: "Exponential smoothing",
  },
  "Kernels and processes": {
    kde: "Kernel density",
    stkde: "Space-time density",
    hawkes: "Near repeats (Hawkes)",
    "risk-terrain": "Risk terrain",
  },
  Classifiers: {
    logistic: "Logistic regression",
    "naive-bayes": "Naive Bayes",
    knn: "Nearest neighbours",
    "decision-tree": "Decision tree",
    svm: "Support vector machine",
    "random-forest": "Random forest",
    adaboost: "AdaBoost",
    mlp: "Multilayer perceptron",
  },
};

export const METHODS: Record<string, string> = Object.assign({}, ...Object.values(FAMILIES));
export const methodName = (method: string) => METHODS[method] ?? method;

export const PERIODS: [days: string, name: string][] = [
  ["1", "1 day"],
  ["7", "1 week"],
  ["14", "2 weeks"],
  ["28", "4 weeks"],
  ["91", "13 weeks"],
  ["364", "52 weeks"],
];
export const CELL_SIZES = ["50", "100", "150", "250", "500", "1000"];
export const PLACEMENTS = { free: "Anywhere, at any angle", grid: "On the grid" };
