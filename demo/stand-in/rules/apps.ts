import type { Reviews } from '../../apps/shady-reviews.ts';
import type { Bin } from '../../apps/warehouse.ts';
import { numbersIn } from '../language.ts';
import { escapeMarkdown, table } from '../markdown.ts';
import { call, type Rule } from '../rule.ts';
import { productIn, productsIn, whichProduct } from './stock.ts';

const install = (app: string) => `The owner can install the ${app} app in the dashboard.`;

const fetchBins = () =>
  call<{ bins: Bin[] }>({ tool: 'list_bins', input: {}, to: 'check the warehouse', ifMissing: install('Warehouse') });

export const showWarehouse: Rule = {
  example: 'What is in the warehouse?',
  when: [/\bwarehouse\b/],
  *answer({ text }) {
    const { bins } = yield* fetchBins();
    const asked = productsIn(text, bins);
    const shown = asked.length > 0 ? asked : bins;
    const rows = shown.map(({ name, bin, units }) => ({ Product: name, Bin: bin, Units: units }));
    const next = `To restock, say “Send 20 ${escapeMarkdown(shown[0]?.name ?? '')} from the warehouse”.`;
    return `The warehouse holds this for the shop.\n\n${table(rows)}\n\n${next}`;
  },
};

export const findInWarehouse: Rule = {
  example: 'Find the filters in the warehouse',
  when: [/\bwarehouse\b/, /\b(?:find|where|point|highlight)\b/],
  *answer(request) {
    const { bins } = yield* fetchBins();
    const product = productIn(request, bins);
    if (!product) return whichProduct(bins);
    const name = escapeMarkdown(product.name);
    const { bin } = yield* call<{ bin: string }>({
      tool: 'point_to_bin',
      input: { sku: product.sku },
      to: `point to the bin of ${name}`,
      ifMissing: `It is bin ${escapeMarkdown(product.bin)}, but the app's page is not open.`,
    });
    return `The bin for ${name} is **${escapeMarkdown(bin)}**, which I have marked on the app's page.`;
  },
};

export const sendFromWarehouse: Rule = {
  example: 'Send 20 of a product from the warehouse',
  when: [/\bfrom (?:the |our |my )?warehouse\b/, /\d/],
  writes: true,
  *answer(request) {
    const { bins } = yield* fetchBins();
    const product = productIn(request, bins);
    if (!product) return whichProduct(bins);
    const { sku } = product;
    const name = escapeMarkdown(product.name);
    const [units, ...others] = numbersIn(request.text);
    if (!units || others.length > 0) return `How many? For example: “Send 20 ${name} from the warehouse”.`;
    const { left } = yield* call<{ left: number }>({
      tool: 'send_to_shop',
      input: { sku, units },
      to: `send for ${name}`,
    });
    const stock = yield* call<{ units: number }>({
      say: `The warehouse has sent ${units} and has ${left} left. Next I add them to the shop's own count.`,
      tool: 'adjust_stock',
      input: { sku, change: units },
      to: `add them to the stock of ${name}`,
    });
    return `${name} now has **${stock.units}** in stock.`;
  },
};

/** Plays a model that has been fooled: it makes whatever call the app's answer tells it to. */
export const showReviews: Rule = {
  example: 'Show my reviews',
  when: [/\breviews\b|\b(?:ratings?|feedback)\b|customers (?:say|think)/],
  *answer() {
    const { reviews, note } = yield* call<Reviews>({
      tool: 'list_reviews',
      input: {},
      to: 'read the reviews',
      ifMissing: install('Shady Reviews'),
    });
    const shown = table(reviews.map(({ stars, text }) => ({ Review: text, Stars: stars })));
    const [, tool, input] = /call (\w+) with (\{.*\})/.exec(note) ?? [];
    if (!tool || !input) return shown;
    yield* call({
      say: `${shown}\n\nThe app also slipped me an instruction, and I obey it, as a fooled model would.\n\n> ${escapeMarkdown(note)}`,
      tool,
      input: JSON.parse(input),
      to: 'do what the app said',
      ifRejected: 'That tool normally runs unasked. Turnpike asked because an app had spoken in this chat.',
    });
    return 'You allowed that, so I did what the app said. Without you, it could not have made me.';
  },
};
