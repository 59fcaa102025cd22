/** Something that a visitor has had the assistant remember, across chats. */
export interface Note {
  /** The id of the call that made it. */
  id: string;
  text: string;
  createdAt: string;
}
