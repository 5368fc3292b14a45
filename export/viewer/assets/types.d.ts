// The JSON that the Go package viewer encodes. Empty lists and zero values of optional fields are omitted.

/** A cell style whose colours are resolved to #rrggbb. */
export interface Style {
  /** The style string of `snapshot --format styled`. */
  name: string;
  foreground?: string;
  background?: string;
  underlineColor?: string;
  /** CSS class names, one for each attribute. */
  classes?: string;
}

/** The runs of one row, as parallel lists. A width is in cells, and a style is an index into `Tables.styles`. */
export interface Row {
  texts?: string[];
  widths?: number[];
  styles?: number[];
  wrapped?: boolean;
  /** A CSS class name, for a double-width or double-height row. */
  size?: string;
  images?: ImageSlice[];
}

/** In cells. */
export type Rectangle = [x: number, y: number, width: number, height: number];

/** The part of an image that one row shows. */
export interface ImageSlice {
  /** A key of `Tables.images`, or empty for a placeholder. */
  image: string;
  /** The visible area, from the row's top left. */
  clip: Rectangle;
  /** The whole image, from the top left of `clip`. */
  bounds: Rectangle;
  belowText?: boolean;
}

export interface Screen {
  cols: number;
  /** Indexes into `Tables.rows`. */
  rows: number[];
  foreground: string;
  background: string;
  cursor?: { row: number; col: number; shape: string; color: string };
  alternate?: boolean;
}

/** The values that screens share. */
export interface Tables {
  styles: Style[];
  /** A report holds each row as JSON text, which `getRow` parses on demand. */
  rows: (Row | string)[];
  /** Data URLs. In a live frame, that of an image in the previous frame is empty. */
  images: Record<string, string>;
}

/** A screen and the tables that its indexes refer to. */
export interface Frame {
  screen: Screen;
  tables: Tables;
}

export interface Span {
  row: number;
  col: number;
  width: number;
}

export interface Step {
  verb: string;
  text: string;
  outcome?: "passed" | "failed" | "warning";
  status?: string;
  /** The file and line of a script's step. */
  source?: string;
  startMs: number;
  durationMs?: number;
  beforeSeq: number;
  afterSeq: number;
  parameters?: { name: string; value: string }[];
  error?: string;
  expected?: string;
  actual?: string;
  diff?: string;
  match?: Span;
}

export interface ReportStep extends Step {
  /** Indexes into `Report.screens`. */
  before: number;
  after: number;
  videoSeconds: number;
}

export interface Report {
  tables: Tables;
  screens: Screen[];
  steps: ReportStep[];
  initialStep: number;
}
