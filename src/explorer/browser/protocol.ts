// What the page and the server say to each other. The server draws everything, and the page puts it in place.

/** HTML, by the id of the element that it fills. */
export type Panels = Record<string, string>;

export type Mode = 'nearby' | 'groups' | 'chart';

export interface PageRequest {
  place: string;
  /** The ids of the states that the user has opened and closed in the graph. */
  opened: string[];
  closed: string[];
  /** What the graph's panel shows, and its size in pixels. */
  mode: Mode;
  height: number;
  /** Fields, with commas between them: those that cards show, and those that states are grouped by. */
  pins: string;
  groupBy: string;
  /** The place of a state to compare the current one with. */
  compare?: string;
  /** What is to hold in the state that is looked for. */
  condition: string;
}

export interface View {
  /** As much of the place as the model can follow. It is missing if the model does not load. */
  place?: string;
  /** Whether that is all that was asked for, perhaps spelt in another way. */
  fits?: boolean;
  /** The key of the current state's group. */
  group?: string;
  panels: Panels;
}

/** The answer to a condition. */
export interface Found {
  message: string;
  place?: string;
}

export interface Status {
  title: string;
  /** Goes up when a view that was drawn earlier may be out of date. */
  revision: number;
  modes: Mode[];
  panels: Panels;
}

export interface Download {
  name: string;
  text: string;
}
