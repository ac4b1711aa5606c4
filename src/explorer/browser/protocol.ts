// What the page and the server say to each other. The server draws everything, and the page puts it in place.

/** HTML, by the id of the element that it fills. */
export type Panels = Record<string, string>;

export interface ViewRequest {
  place: string;
  /** The ids of the states that the user has opened and closed in the graph. */
  opened: string[];
  closed: string[];
}

export interface View {
  /** As much of the place as the model can follow. It is missing if the model does not load. */
  place?: string;
  panels: Panels;
}

export interface Status {
  title: string;
  /** Goes up when a view that was drawn earlier may be out of date. */
  revision: number;
  panels: Panels;
}

export interface Download {
  name: string;
  text: string;
}
