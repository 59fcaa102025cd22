export type Fields = Record<string, unknown>;
export type Post = (type: string, fields?: Fields) => void;
