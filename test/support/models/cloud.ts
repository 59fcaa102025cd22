import { request } from 'node:http';
import { json } from 'node:stream/consumers';
import { startModel } from '../model.ts';
import { listen } from '../oauth.ts';

const VENDOR_PATHS = {
  openai: '/v1/responses',
  anthropic: '/v1/messages',
  google: '/v1beta/models/any:streamGenerateContent?alt=sse',
};

/**
 * A cloud that serves a vendor's wire, as Azure and Vertex do. It notes each request's path and headers in `arrivals`,
 * and leaves the body to the vendor's own mock.
 */
export async function startCloud(wire, respond) {
  const { setting, requests, refusals } = await startModel(respond, { wire });
  const { apiKey } = setting;
  const arrivals = [];
  const baseUrl = await listen(async (incoming, response) => {
    arrivals.push({ url: incoming.url, headers: incoming.headers });
    const keys = { authorization: apiKey, 'x-api-key': apiKey, 'x-goog-api-key': apiKey };
    const body = JSON.stringify(await json(incoming));
    const headers = { ...incoming.headers, ...keys, 'content-length': Buffer.byteLength(body) };
    request(new URL(VENDOR_PATHS[wire], setting.baseUrl), { method: 'POST', headers }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    )
      .on('error', () => response.destroy())
      .end(body);
  });
  return { baseUrl, arrivals, requests, refusals };
}
