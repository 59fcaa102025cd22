import { join } from 'node:path';
import { McpServer } from '@modelcontextprotocol/server';
import { z } from 'zod';
import { JsonFile } from '../json-file.ts';
import { readPublicFile } from '../pages.ts';
import { sampleShops } from '../shop/samples.ts';
import { toolResult } from '../tool-result.ts';
import type { DemoApp } from './app.ts';
import { warehouseSite } from './warehouse-site.ts';

const binSchema = z.object({ sku: z.string(), name: z.string(), bin: z.string(), units: z.int() });
export type Bin = z.output<typeof binSchema>;

const VIEW = { uri: 'ui://warehouse/bins.html', mimeType: 'text/html;profile=mcp-app' };

/** By shop. */
type Bins = Record<string, Bin[]>;

const sampleBins = (): Bins =>
  Object.fromEntries(
    Object.entries(sampleShops()).map(([shop, { products }]) => [
      shop,
      products.map(({ sku, name, lowAt }, index) => ({ sku, name, bin: `A${index + 1}`, units: lowAt * 12 })),
    ]),
  );

function takeFrom(bins: Bin[], { sku, units }: { sku: string; units: number }) {
  const bin = bins.find((candidate) => candidate.sku === sku);
  if (!bin) throw new Error(`The warehouse holds nothing with the SKU ${sku} for this shop.`);
  if (bin.units < units) throw new Error(`The warehouse has only ${bin.units} of ${bin.name}.`);
  bin.units -= units;
  return { sku, sent: units, left: bin.units };
}

/** A well-behaved app. It has data of its own, and knows the shop only from the token that Turnpike signed. */
export function warehouseApp(dataDir: string): DemoApp {
  const file = new JsonFile(join(dataDir, 'warehouse.json'), sampleBins());
  return {
    slug: 'warehouse',
    name: 'Warehouse',
    description: 'Holds spare stock and sends it on request.',
    prompt: 'What is in the warehouse?',
    site: (registration) => warehouseSite(registration, (shop) => file.read()[shop] ?? []),
    server({ shop }) {
      const server = new McpServer({ name: 'demo-warehouse', version: '1.0.0' });
      server.registerTool(
        'list_bins',
        {
          title: 'Check the warehouse',
          description: 'Lists what the warehouse holds for this shop.',
          outputSchema: z.object({ bins: z.array(binSchema) }),
          annotations: { readOnlyHint: true },
          _meta: { ui: { resourceUri: VIEW.uri } },
        },
        () => toolResult({ bins: file.read()[shop] ?? [] }),
      );
      server.registerTool(
        'send_to_shop',
        {
          title: 'Send stock to the shop',
          description: "Takes units out of the warehouse and delivers them. It cannot change the shop's own count.",
          inputSchema: z.object({ sku: z.string(), units: z.int().positive() }),
        },
        (input) => toolResult(file.update((bins) => takeFrom(bins[shop] ?? [], input))),
      );
      server.registerResource('bins', VIEW.uri, { mimeType: VIEW.mimeType }, () => ({
        contents: [{ ...VIEW, text: readPublicFile('views/bins.html') }],
      }));
      return server;
    },
  };
}
