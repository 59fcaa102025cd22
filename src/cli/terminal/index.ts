import { type Client, ClientError, createClient } from '../../sdk/client/index.ts';
import { TurnpikeError } from '../../util/errors.ts';
import { connect, type Destination } from './connect.ts';
import { Conversation } from './conversation.ts';
import { Screen } from './screen.ts';

export interface TerminalOptions extends Destination {
  /** A chat's id, or `true` for the visitor's latest. */
  resume?: string | true;
  model?: string;
}

/** Runs a chat on standard input and output, and resolves to the exit code. */
export async function chatInTerminal({ resume, model, ...destination }: TerminalOptions): Promise<number> {
  const connection = await connect(destination, process.env);
  const client = createClient(connection);
  const [config, chatId] = await Promise.all([client.config(), resume && storedChat(client, resume)]).catch((error) => {
    if (!(error instanceof ClientError || error instanceof SyntaxError)) throw error;
    const why = error instanceof ClientError ? error.message : 'It does not answer as Turnpike does. Check the URL.';
    throw new TurnpikeError('invalid_setting', `${connection.origin}: ${why}`);
  });

  const screen = new Screen();
  const { id, role, tenant_id } = config.visitor;
  const modelId = model ?? config.default_model;
  const label = config.models.find((known) => known.id === modelId)?.label ?? modelId;
  screen.line(`${connection.origin} · ${id} (${role} of ${tenant_id}) · ${label}`, 'dim');
  if (process.stdin.isTTY) {
    screen.line('Ctrl-C stops an answer, Ctrl-D leaves, /help lists the rest.', 'dim');
    if (!chatId) screen.prose(config.welcome_message);
  }

  // Questions are off for a script, whose next line would be taken as the answer.
  const chat = client.chat({ model, questions: Boolean(process.stdin.isTTY) });
  const exitCode = await new Conversation(client, chat, screen).run(chatId);
  if (process.stdin.isTTY) screen.line();
  if (chat.state.messages.length > 0) screen.line(`To go on with this chat, add --resume ${chat.state.chatId}`, 'dim');
  chat.close();
  return exitCode;
}

async function storedChat({ histories }: Client, resume: string | true): Promise<string> {
  const chat = resume === true ? (await histories.list())[0] : await histories.read(resume);
  if (!chat) throw new ClientError('not_found', 'This visitor has no chat to resume yet.');
  return chat.chatId;
}
