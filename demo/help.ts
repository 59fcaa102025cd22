import type { FastifyInstance } from 'fastify';
import type { HostClient } from 'turnpike/host';

/** By the article's id, its title and then its sections by heading. */
const ARTICLES: Record<string, [title: string, sections: Record<string, string>]> = {
  returns: [
    'Returns and refunds',
    {
      'Return policy':
        'A customer can return an item within 30 days of delivery, if it is unused. Gift cards cannot be returned.',
      'How long a refund takes':
        'A refund goes back to the card that paid. It shows on the customer’s statement in five to ten working days.',
      'Partial refunds':
        'To refund part of an order, name the amount. You can refund again later, up to what the customer paid.',
    },
  ],
  shipping: [
    'Shipping',
    {
      'Delivery times': 'A parcel takes two to four working days to arrive, and up to ten when it goes abroad.',
      'Lost or damaged parcels':
        'Report a lost or damaged parcel to the carrier within 14 days, with a photo if you have one. Then send a replacement or refund the order.',
    },
  ],
  payouts: [
    'Getting paid',
    {
      'Payout schedule': 'Payouts reach your bank account every Tuesday, for the sales of the week before.',
      Fees: 'The fee is 2.9% of each payment, plus 30 cents. It is not given back when you refund an order.',
    },
  ],
};

const anchorOf = (heading: string) => heading.toLowerCase().replaceAll(' ', '-');

/** Gives Turnpike the help centre. A real host would run `turnpike knowledge sync` on its folder or sitemap. */
export async function publishHelp(turnpike: HostClient, origin: string): Promise<void> {
  for (const [id, [title, sections]] of Object.entries(ARTICLES)) {
    const text = Object.entries(sections).map(([heading, body]) => `## ${heading}\n\n${body}`);
    await turnpike.knowledge.put(id, { title, url: `${origin}/help/${id}`, text: text.join('\n\n') });
  }
}

/** The pages that citations link to. */
export function serveHelp(site: FastifyInstance): void {
  for (const [id, [title, sections]] of Object.entries(ARTICLES)) {
    const cards = Object.entries(sections).map(
      ([heading, body]) =>
        `<section class="title"><h2 id="${anchorOf(heading)}">${heading}</h2><p>${body}</p></section>`,
    );
    const page = `<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark"><title>${title} · Help</title><link rel="icon" href="/icon.svg">
<link rel="stylesheet" href="/layout.css"><main><h1>${title}</h1>${cards.join('')}</main></html>`;
    site.get(`/help/${id}`, (_request, reply) => reply.type('text/html; charset=utf-8').send(page));
  }
}
