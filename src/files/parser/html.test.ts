import { expect, it } from 'vitest';
import { textOfHtml } from './html.ts';
import { readMail } from './mail.ts';

it.each([
  ['<table><tr><td rowspan=2>North<td>1<td><tr><td>450<td></table>', '| North | 1 | | | | 450 | |'],
  ['<strike>90</strike> <span style="text-decoration: line-through">80</span>', '<del>90</del> <del>80</del>'],
  [
    'Count<input value=12><input type=hidden value=x><input type=checkbox checked>Gift<input type=radio>Cash',
    'Count 12 [x] Gift [ ] Cash',
  ],
  ['<select><option>S<option selected>M<option>L</select>', 'M'],
  ['<div style="display: flex"><span>12</span><span>450</span></div>', '12 450'],
  ['<span>4</span><span>50</span>', '450'],
  ['<dl><dt>Box 1<dd>45</dl>', 'Box 1 45'],
  ['<svg><text>10</text><text>20</text></svg>', '[picture] 10 20'],
])('reads %s', (html, text) => {
  expect(textOfHtml(html).text.replace(/\s+/g, ' ').trim()).toBe(text);
});

it("reads a mail's plain part if its HTML has no words, and says where replies go", async () => {
  const mail = `Reply-To: ann@shop.example
Content-Type: multipart/alternative; boundary=x

--x
Content-Type: text/plain

Refund 450
--x
Content-Type: text/html

<html><body></body></html>
--x--`;
  expect((await readMail({ bytes: Buffer.from(mail) } as never)).text).toBe('Reply-To: ann@shop.example\n\nRefund 450');
});
