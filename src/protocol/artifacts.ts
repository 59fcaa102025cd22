import type { Json } from '../util/json.ts';

/** A table, chart or file that a script shows to the visitor. Its content is fetched by `id`. */
export interface ArtifactView {
  id: string;
  kind: ArtifactContent['kind'];
  title: string;
  /** The script's call. */
  toolCallId: string;
}

/** All of it is untrusted text. A file's title is its name. */
export type ArtifactContent =
  | { kind: 'table'; title: string; columns: string[]; rows: Json[][] }
  /** The first column holds the labels, and each other is a series of numbers or null. */
  | { kind: 'chart'; title: string; type: 'bar' | 'line' | 'pie'; columns: string[]; rows: Json[][] }
  | { kind: 'file'; title: string; text: string };
