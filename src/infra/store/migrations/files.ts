import { sql } from 'kysely';

export interface FileTables {
  /** `data` is base64, as every model takes it. */
  images: { chat_key: string; id: string; data: string };
}

export const createImages = [
  sql`create table images (
    chat_key text not null references chats (key) on delete cascade, id text not null, data text not null,
    primary key (chat_key, id))`,
];
