import { expect, it } from 'vitest';
import { encodeRequest, encodeTool } from './request.ts';

it.each([[[]], [[{ name: 'refund', encoded: encodeTool('refund', '', {}) }]]])(
  'writes each image in its place as valid JSON, whatever its data holds',
  (tools) => {
    const sent = ['aGk=', 'aG\nk=', '"},"é', 'Yg=='];
    const images = sent.map((data) => ({ mediaType: 'image/png', data }));
    const messages = [
      { role: 'user', parts: [{ type: 'text', text: 'One' }], images: images.slice(0, 3) },
      { role: 'user', parts: [{ type: 'text', text: 'Two' }], images: images.slice(3) },
    ];
    const step = { setting: { name: 'm', providerOptions: {} }, request: { messages }, tools, quirks: [] };
    const parts = JSON.parse(encodeRequest(step as never).toString()).messages.flatMap(({ content }) => content);
    expect(parts.flatMap(({ image_url }) => image_url?.url ?? [])).toEqual(
      sent.map((data) => `data:image/png;base64,${data}`),
    );
  },
);
