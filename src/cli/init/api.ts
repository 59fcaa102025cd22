import { createEgress } from '../../infra/egress/index.ts';
import { limitsSchema } from '../../infra/limits.ts';
import {
  DocumentProblem,
  membersOf,
  parseDocument,
  readDocumentText,
  securitySchemesOf,
  serverOf,
  textOf,
} from '../../tools/openapi/document.ts';
import { isUrl } from '../../tools/openapi/settings.ts';
import { TurnpikeError } from '../../util/errors.ts';
import type { JsonObject } from '../../util/json.ts';
import { oneLine } from '../../util/text.ts';

/** What a document suggests for its entry in `apis`. */
export interface DescribedApi {
  spec: string;
  document: JsonObject;
  name: string;
  server?: string;
  auth?: string;
}

export async function describeApi(spec: string): Promise<DescribedApi> {
  const egress = createEgress({ devNetworks: [], env: process.env });
  const signal = AbortSignal.timeout(limitsSchema.parse({}).host.callTimeoutMs);
  try {
    const text = await readDocumentText(spec, { dispatcher: egress.dispatcher('internal'), signal });
    const document = await parseDocument(text);
    return {
      spec,
      document,
      name: oneLine(textOf(membersOf(document.info).title), 64).replace(/ (REST )?API\.?$/i, '') || 'This product',
      server: URL.parse(serverOf(document) ?? '/', isUrl(spec) ? spec : undefined)?.href.replace(/\/$/, ''),
      auth: keyHeaderOf(securitySchemesOf(document)),
    };
  } catch (error) {
    if (!(error instanceof DocumentProblem)) throw error;
    const advice = isUrl(spec) ? ' If this is an MCP server, give it as --mcp-url.' : '';
    throw new TurnpikeError('invalid_setting', `The document ${error.message}.${advice}`);
  } finally {
    await egress.close();
  }
}

/** The header of an API that takes a key, and nothing in `Authorization`. */
function keyHeaderOf(schemes: JsonObject[]): string | undefined {
  const usesAuthorization = schemes.some(
    ({ type, name }) => type !== 'apiKey' || /^authorization$/i.test(textOf(name)),
  );
  return (!usesAuthorization && textOf(schemes.find((scheme) => scheme.in === 'header')?.name)) || undefined;
}
