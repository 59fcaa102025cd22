import type { Readable } from 'node:stream';
import type { FastifyRequest } from 'fastify';
import type { Limits } from '../../../infra/limits.ts';
import { TurnpikeError } from '../../../util/errors.ts';
import type { App } from '../app.ts';
import { notJson, parseBody } from '../body.ts';
import { shapeChecker } from '../body-shape.ts';

/** A body up to this size is parsed whole, which is quicker. */
const SMALL_BYTES = 512 * 1024;
/** A skipped file takes time but no memory, so it counts for this share of its size in `bodyBytesPerMinute`. */
const SKIPPED_SHARE = 1 / 4;
/** A message in one of these roles shows that no earlier message is the input. */
const SPEAKERS: readonly unknown[] = ['user', 'assistant', 'tool'];

const tooLarge = (message: string) => new TurnpikeError('body_too_large', message);

interface HeldFile {
  messageIndex: number;
  bytes: number;
  part: Record<string, unknown>;
}

/** Parses a body as it arrives, and empties the files of each message once a later message is seen. */
async function readSkippingFiles(
  chunks: AsyncIterable<Buffer>,
  filePath: string,
  limits: Limits,
  onSkipped: (bytes: number) => void,
): Promise<unknown> {
  const { JSONParser, TokenType } = await import('@streamparser/json');
  const fileKey = filePath.slice(filePath.lastIndexOf('.') + 1);
  const maxFileBytes = Math.ceil((limits.files.bytes * 4) / 3);
  const parser = new JSONParser({
    paths: ['$', '$.messages.*.role', `$.messages.*.${filePath}`],
    stringBufferSize: 64 * 1024,
  });
  const checkShape = shapeChecker();
  const held: HeldFile[] = [];
  let heldFileBytes = 0;
  let keptBytes = 0;
  let lastToken: unknown;
  let mayBeInFile = false;
  let body: unknown = {};

  function skipFilesBefore(messageIndex: number): void {
    if ((held[0]?.messageIndex ?? messageIndex) >= messageIndex) return;
    for (const { part, bytes } of held.splice(0, held.findLastIndex((file) => file.messageIndex < messageIndex) + 1)) {
      part[fileKey] = '';
      heldFileBytes -= bytes;
      keptBytes -= bytes;
      onSkipped(bytes);
    }
  }

  parser.onToken = ({ token, value }) => {
    mayBeInFile = token === TokenType.COLON && lastToken === fileKey;
    lastToken = value;
  };
  parser.onValue = ({ value, key, parent, stack }) => {
    const messageIndex = Number(stack[2]?.key);
    if (stack.length === 0) body = value;
    else if (key === 'role') SPEAKERS.includes(value) && skipFilesBefore(messageIndex);
    else if (typeof value === 'string') {
      held.push({ messageIndex, bytes: value.length, part: parent as HeldFile['part'] });
      heldFileBytes += value.length;
    }
  };
  parser.onError = (error) => {
    throw error instanceof TurnpikeError ? error : notJson(error);
  };

  for await (const chunk of chunks) {
    checkShape(chunk);
    keptBytes += chunk.length;
    parser.write(chunk);
    if (keptBytes > limits.bodyBytes + maxFileBytes) {
      throw tooLarge(`A message's files are over the limit of ${limits.files.bytes} bytes. Remove it, and send fewer.`);
    }
    if (!mayBeInFile && keptBytes - heldFileBytes > limits.bodyBytes) {
      throw tooLarge(`The body is over the limit of ${limits.bodyBytes} bytes, without its files.`);
    }
  }
  if (!parser.isEnded) parser.end();
  return body;
}

/**
 * Has `app` read bodies that hold a transcript, with each message's files at `filePath`. Clients send every file again
 * with every request. Only the last message's are read, so the others take no memory and no share of `bodyBytes`.
 */
export function parseTranscripts(app: App, filePath: string, limits: Limits): void {
  // More than this would be refused as too much for one minute, however long the sender waited.
  const maxSentBytes = Math.max(limits.bodyBytes, limits.bodyBytesPerMinute.visitor / SKIPPED_SHARE);

  app.removeContentTypeParser('application/json');
  app.addContentTypeParser('application/json', async ({ headers, visitor }: FastifyRequest, payload: Readable) => {
    const length = Number(headers['content-length']);
    try {
      if (length <= Math.min(SMALL_BYTES, limits.bodyBytes)) return parseBody(Buffer.concat(await payload.toArray()));
      if (length > maxSentBytes) {
        throw tooLarge(
          `The body is over ${maxSentBytes} bytes. Load the chat again, so that its files are not resent.`,
        );
      }
      return await readSkippingFiles(payload.iterator({ destroyOnReturn: false }), filePath, limits, (bytes) =>
        app.bodyQuota(visitor, -bytes * (1 - SKIPPED_SHARE)),
      );
    } catch (error) {
      // The rest is dropped, so that the sender gets to read the refusal.
      payload.resume();
      throw error instanceof TurnpikeError ? error : new TurnpikeError('malformed_request', 'The body was cut off.');
    }
  });
}
