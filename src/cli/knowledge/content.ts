/** What a document says, and says of itself. */
export interface Content {
  text: string;
  title?: string;
  /** Where it is published: a URL, or a path under the base URL. */
  link?: string;
  /** Sentences on the parts that could not be read, such as scanned pages. */
  gaps?: string[];
}
