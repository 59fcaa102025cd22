// The pages that a person passes through while signing in or agreeing to an app: one card in the middle of the window.
import type { FastifyReply } from 'fastify';
import { STYLE } from './card-page-style.ts';
import { type Html, html } from './html.ts';

export function cardPage(title: string, content: Html): Html {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<link rel="icon" href="data:,">
<style>${{ markup: STYLE }}</style>
<main>${content}</main>
</html>`;
}

export function warningPage(title: string, reason: string, advice: string): Html {
  return cardPage(
    title,
    html`<header><div class="icon warning" aria-hidden="true">!</div><h1>${title}</h1></header>
<p class="note">${reason}</p>
<p class="muted small">${advice}</p>`,
  );
}

export const sendPage = (reply: FastifyReply, { markup }: Html): FastifyReply =>
  reply.type('text/html; charset=utf-8').send(markup);
