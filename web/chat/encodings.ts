/** The regional encodings in which Excel and text editors save, the most widely used first. */
const CHARSETS = [
  ...[1252, 1250, 1251, 1254, 1253, 1257, 1255, 1256, 1258, 874].map((page) => `windows-${page}`),
  ...['macintosh', 'shift_jis', 'gbk', 'big5', 'euc-kr'],
];

/** None of these bytes is part of a longer character in any of the encodings, so a file can be cut at them. */
const SEPARATORS = Array.from('\n\r\t,;"', (character) => character.charCodeAt(0));
const SPACE = 0x20;
const SAMPLE_BYTES = 20;
const SAMPLE_CHARS = 40;
const SHOWN_SAMPLES = 2;

/** One way to read a file's bytes as text. */
export interface Reading {
  charset: string;
  preview: string;
}

/** The cells or phrases in which each byte outside ASCII first appears. Encodings differ only in those bytes. */
function samplesOf(bytes: Uint8Array): Uint8Array[] {
  const samples: Uint8Array[] = [];
  const seen = new Set<number>();
  let start = 0;
  let hasNewByte = false;
  for (let at = 0; at <= bytes.length; at++) {
    const byte = bytes[at];
    if (byte === undefined || SEPARATORS.includes(byte) || (byte === SPACE && at - start > SAMPLE_BYTES)) {
      if (hasNewByte) samples.push(bytes.subarray(start, at));
      start = at + 1;
      hasNewByte = false;
    } else if (byte > 0x7f && !seen.has(byte)) {
      seen.add(byte);
      hasNewByte = true;
    }
  }
  return samples;
}

function decode(samples: Uint8Array[], charset: string): string[] | undefined {
  try {
    return samples.map((sample) => new TextDecoder(charset, { fatal: true }).decode(sample));
  } catch {
    return undefined;
  }
}

/** Each different way to read a text file that is not UTF-8. No two previews are alike, and none is preferred. */
export function readingsOf(bytes: Uint8Array): Reading[] {
  const samples = samplesOf(bytes);
  const readings: { charset: string; texts: string[]; shown: Set<number> }[] = [];
  for (const charset of CHARSETS) {
    const texts = decode(samples, charset);
    if (!texts || readings.some((other) => other.texts.join() === texts.join())) continue;
    const shown = new Set(texts.slice(0, SHOWN_SAMPLES).keys());
    for (const other of readings) {
      const firstDifference = texts.findIndex((text, index) => text !== other.texts[index]);
      shown.add(firstDifference);
      other.shown.add(firstDifference);
    }
    readings.push({ charset, texts, shown });
  }
  return readings.map(({ charset, texts, shown }) => ({
    charset,
    preview: texts.flatMap((text, index) => (shown.has(index) ? text.trim().slice(0, SAMPLE_CHARS) : [])).join(' · '),
  }));
}
