import { resolveEndpoint } from '../../models/endpoint.ts';
import type { HostedSetting } from '../../models/settings.ts';
import type { Answers } from './answers.ts';

const COMMAND = 'npx --no turnpike';

interface Step {
  text: string;
  code: string[];
}

const forShell = (text: string) => (/^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

/** What is left to do once the settings are written. `url` is where Turnpike will listen. */
export function nextSteps({ model, api, mcpUrl, help, origin }: Answers, url: string): Step[] {
  const mint = {
    tenant_id: 'shop-1',
    visitor_id: 'user-1',
    ...(api && { host_api_token: 'API-TOKEN-OF-THIS-USER' }),
    ...(mcpUrl && { host_mcp_url: mcpUrl, host_mcp_token: 'MCP-TOKEN-OF-THIS-USER' }),
  };
  const steps = [
    (api || mcpUrl) && {
      text: 'See what the model gets, and what will ask.',
      code: [
        ...(api ? [`${COMMAND} doctor ${forShell(api.spec)}`] : []),
        ...(mcpUrl ? [`${COMMAND} doctor --host ${forShell(mcpUrl)} --token MCP-TOKEN-OF-A-USER`] : []),
      ],
    },
    { text: `Start Turnpike.${whatModelLacks(model.setting as HostedSetting)}`, code: [`${COMMAND} serve`] },
    help && {
      text: 'Send it your articles, now and whenever they change.',
      code: [
        `${COMMAND} knowledge sync ${forShell(help.folder)}${help.url ? ` --base-url ${forShell(help.url)}` : ''}`,
      ],
    },
    {
      text: 'In a route of yours, POST /assistant/session, mint a token for the signed-in user and return the reply.',
      code: [
        `curl ${url}/sveda/embed/token \\`,
        `  -H "authorization: Bearer $(cat .turnpike/host-api-key)" -H 'content-type: application/json' \\`,
        `  -d ${forShell(JSON.stringify(mint))}`,
      ],
    },
    {
      text: `Add the chat to your pages${origin ? '' : ', and their origin to corsOrigins in turnpike.yaml'}.`,
      code: [
        `<script src="${url}/turnpike-chat.js" defer></script>`,
        '<turnpike-chat session="/assistant/session"></turnpike-chat>',
      ],
    },
  ];
  return steps.filter((step) => typeof step === 'object');
}

function whatModelLacks(setting: HostedSetting): string {
  try {
    resolveEndpoint(setting, process.env);
    return '';
  } catch (error) {
    return ` ${(error as Error).message}`;
  }
}
