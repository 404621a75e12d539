// The part of plotly.js that figures.js uses.
declare const Plotly: {
  newPlot(element: Element, data: object[], layout: object, config: object): Promise<unknown>;
};
