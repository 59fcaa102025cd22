import type { Conversation } from '../../../src/platform/conversations/views.ts';
import { saveFile } from '../../artifacts/download.ts';
import { api, path, withQuery } from '../api.ts';
import { Form } from '../parts/form.tsx';

/** Downloads the chat as a file for `turnpike eval`. */
export function SaveCase({ chat: { tenant_id, visitor_id, id: chat_id } }: { chat: Conversation }) {
  async function save(): Promise<void> {
    const route = withQuery(path`/tenants/${tenant_id}/eval-case`, { visitor_id, chat_id });
    const { filename, yaml } = await api<{ filename: string; yaml: string }>('GET', route);
    saveFile(filename, yaml);
  }
  return <Form submit="Save as a case" done="Downloaded. Run it with turnpike eval." onSubmit={save} />;
}
