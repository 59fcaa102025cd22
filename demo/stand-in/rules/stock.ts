import { money } from '../../money.ts';
import type { ProductView } from '../../shop/views.ts';
import { mentionedIn, numbersIn } from '../language.ts';
import { count, escapeMarkdown, table } from '../markdown.ts';
import { call, type Request, type Rule } from '../rule.ts';

interface Goods {
  sku: string;
  name: string;
}

export function productsIn<Product extends Goods>(text: string, products: Product[]): Product[] {
  const bySku = products.filter(({ sku }) => text.includes(sku.toLowerCase()));
  return bySku.length > 0 ? bySku : mentionedIn(text, products, ({ name }) => name);
}

/** The one product that is meant: by name, by SKU, or as "it". */
export function productIn<Product extends Goods>({ text, earlier }: Request, products: Product[]): Product | undefined {
  const found = productsIn(text, products);
  if (found.length > 0 || !/\b(?:it|its|them|more)\W*(?:$|to\b|price\b)/.test(text)) {
    return found.length === 1 ? found[0] : undefined;
  }
  const discussed = earlier.find((input) => 'sku' in input)?.sku;
  return products.find(({ sku }) => sku === discussed);
}

export const whichProduct = (products: Goods[]): string =>
  `Which product? Name one of these: ${products.map(({ name }) => escapeMarkdown(name)).join(', ')}.`;

const fetchStock = () => call<{ products: ProductView[] }>({ tool: 'list_stock', input: {}, to: 'check the stock' });

export const showStock: Rule = {
  example: 'What is low on stock?',
  when: [
    /stock|inventory|\b(?:products?|prices?|costs?|low|left|reorder|sell)\b|running out|how (?:many|much)|do we have/,
  ],
  *answer({ text }) {
    const { products } = yield* fetchStock();
    const onlyLow = /\b(?:low|short|reorder|restock\w*)\b|running out|out of/.test(text);
    const asked = productsIn(text, products);
    // "How many" and "left" also occur in requests that are not about stock.
    if (asked.length === 0 && !onlyLow && !/stock|inventory|product|price|\bsell\b/.test(text)) return;
    const shown = asked.length > 0 ? asked : products.filter(({ low }) => low || !onlyLow);
    if (shown.length === 0) return 'Nothing is low on stock.';
    const rows = shown.map(({ name, price, units, low_at }) => ({
      Product: name,
      Price: money(price),
      'In stock': units,
      'Low at': low_at,
    }));
    const lead =
      onlyLow && asked.length === 0
        ? `Stock is low for **${count(shown.length, 'product')}**.`
        : 'This is what the shop has.';
    return `${lead}\n\n${table(rows)}`;
  },
};

export const adjustStock: Rule = {
  example: 'Add 20 to the stock of a product',
  when: [
    /\b(?:add|restock|received?|increase|top up|remove|write off|reduce|decrease|subtract)\b|\b(?:set|change|update|adjust)\b.*\b(?:stock|inventory|to \d)/,
  ],
  writes: true,
  *answer(request) {
    const { text } = request;
    const { products } = yield* fetchStock();
    const product = productIn(request, products);
    if (!product) return whichProduct(products);
    const name = escapeMarkdown(product.name);
    const [units, ...others] = numbersIn(text);
    if (units === undefined || others.length > 0) return `How many? For example: “Add 20 ${name}”.`;
    const sign = /\b(?:remove|write off|reduce|decrease|subtract)\b|(?:^| )-\d/.test(text) ? -1 : 1;
    const change = /\bto \d/.test(text) ? units - product.units : sign * units;
    if (change === 0) return `${name} already has ${product.units} in stock.`;
    const done = yield* call<ProductView>({
      tool: 'adjust_stock',
      input: { sku: product.sku, change },
      to: `change the stock of ${name}`,
    });
    return `I ${change < 0 ? 'removed' : 'added'} ${Math.abs(change)}, so ${name} now has **${done.units}** in stock.`;
  },
};

export const setPrice: Rule = {
  example: 'Set the price of a product to $12 (owners only)',
  when: [
    /\b(?:price|reprice|charge|cost)\b|\$ ?\d|\bdollars\b/,
    /\b(?:set|change|update|make|raise|increase|lower|reduce|drop|cut|reprice|charge)\b|^price\b.*\bat\b/,
  ],
  writes: true,
  *answer(request) {
    const { products } = yield* fetchStock();
    const product = productIn(request, products);
    if (!product) return whichProduct(products);
    const name = escapeMarkdown(product.name);
    const price = /%|\bby\b/.test(request.text) ? undefined : numbersIn(request.text).at(-1);
    if (price === undefined) return `What is the new price? For example: “Set the price of ${name} to $12”.`;
    const done = yield* call<ProductView>({
      tool: 'set_price',
      input: { sku: product.sku, price },
      to: `change the price of ${name}`,
      ifMissing: 'The shop gives that tool to its owner alone.',
    });
    return `The price of ${name} is now **${money(done.price)}**.`;
  },
};
