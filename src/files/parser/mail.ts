import PostalMime, { type Address } from 'postal-mime';
import { textOfHtml } from './html.ts';
import type { DocumentJob, Parsed } from './job.ts';

const addressText = ({ name, address, group }: Address): string =>
  group ? group.map(addressText).join(', ') : name ? `${name} <${address}>` : address;

export async function readMail({ bytes }: DocumentJob): Promise<Parsed> {
  const mail = await PostalMime.parse(bytes);
  const files = mail.attachments.map(({ filename, mimeType }) => filename ?? `an unnamed ${mimeType}`).join(', ');
  const headers = Object.entries({
    From: mail.from && addressText(mail.from),
    To: mail.to?.map(addressText).join(', '),
    Cc: mail.cc?.map(addressText).join(', '),
    Bcc: mail.bcc?.map(addressText).join(', '),
    'Reply-To': mail.replyTo?.map(addressText).join(', '),
    // As it was written, in the sender's time zone.
    Date: mail.headers.find(({ key }) => key === 'date')?.value,
    Subject: mail.subject,
    Attachments: files,
  }).flatMap(([name, value]) => (value ? `${name}: ${value}` : []));
  // The HTML is what the reader saw. The plain part may lack its tables, or only say "View this in a browser".
  const page = textOfHtml(mail.html ?? '');
  const hasWords = /[\p{L}\d]/u.test(page.text.replace(/\[.*?\]/g, ''));
  const text = hasWords ? page.text : [mail.text?.trim(), page.text].filter(Boolean).join('\n');
  const { gaps = [] } = page;
  if (files) gaps.push('The files attached to the mail were not read. Attach them themselves.');
  return { text: `${headers.join('\n')}\n\n${text}`.trim(), gaps };
}
