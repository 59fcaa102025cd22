import { IMAGE_SIGNATURE } from '../protocol/files.ts';
import type { DocumentFormat } from './parser/job.ts';
import { FileProblem } from './problem.ts';

type Format = DocumentFormat | 'image';

/** `signature` must match the file's first bytes. For a container format, `entry` must also be in the file. */
type Kind = { signature: RegExp; entry?: Buffer } & ({ format: Format } | { refusal: string; encrypted?: true });

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: signatures are binary
const ZIP = /^PK(\x03\x04|\x05\x06)/;
const COMPOUND_FILE = /^\xd0\xcf\x11\xe0/;
const PDF = /^(\xef\xbb\xbf)?\s*%PDF-/;
const OTHER_IMAGE = /^(.{4}ftyp(hei|mif1|avif)|II\*\0|MM\0\*|BM.{4}\0{4})/s;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: signatures are binary
const WEB_PAGE = /^(\xef\xbb\xbf)?\s*(<\?xml[^>]*>\s*)?(<!--[^>]*>\s*)*<(!doctype html|html[\s>])/i;
/** Starts with a header, and has one that only mail programs write. */
const MAIL = /^(?=[\w-]+: )(.+\r?\n)*?(MIME-Version|Received|Return-Path|Message-ID|Delivered-To): /i;

const zipped = (name: string) => ({ signature: ZIP, entry: Buffer.from(name) });
const compound = (name: string) => ({ signature: COMPOUND_FILE, entry: Buffer.from(name, 'utf16le') });

const AS_DOCX = 'Save it as DOCX or PDF.';

/** The first match wins. */
const KINDS: Kind[] = [
  { signature: PDF, format: 'pdf' },
  { signature: IMAGE_SIGNATURE, format: 'image' },
  { signature: OTHER_IMAGE, refusal: 'This is a HEIC, AVIF, TIFF or BMP image. Save it as JPEG or PNG.' },
  { ...zipped('mimetypeapplication/vnd.oasis.opendocument.spreadsheet'), format: 'ods-or-xls' },
  // A chart in a document or on a slide embeds a workbook, so workbooks come last.
  { ...zipped('ppt/presentation'), format: 'pptx' },
  { ...zipped('word/document'), format: 'docx' },
  { ...zipped('xl/workbook.bin'), refusal: 'This is a binary Excel workbook (.xlsb). Save it as XLSX.' },
  { ...zipped('xl/workbook'), format: 'xlsx' },
  { ...zipped('vnd.oasis.opendocument'), refusal: 'This is an OpenDocument file. Save it as DOCX, PPTX, XLSX or PDF.' },
  { signature: ZIP, refusal: 'This is a ZIP archive, or a document that is incomplete. Attach the files themselves.' },
  {
    ...compound('EncryptedPackage'),
    encrypted: true,
    refusal: 'This Office file is protected by a password. Save a copy without it.',
  },
  { ...compound('__substg1.0_'), refusal: 'This is an Outlook message (.msg). Save it as EML or PDF.' },
  { ...compound('WordDocument'), refusal: `This is a Word 97-2003 document (.doc). ${AS_DOCX}` },
  { ...compound('PowerPoint Document'), refusal: 'This is a PowerPoint 97-2003 file (.ppt). Save it as PPTX or PDF.' },
  { ...compound('Workbook'), format: 'ods-or-xls' },
  { signature: COMPOUND_FILE, refusal: 'This is an Office 97-2003 file. Save it as PDF.' },
  { signature: /^\{\\rtf/, refusal: `This is a Rich Text document (.rtf). ${AS_DOCX}` },
  { signature: WEB_PAGE, format: 'html' },
  { signature: MAIL, format: 'mail' },
];

/** Text has no signature, so the name says what it holds. Excel saves a table as "Unicode Text" under `.txt`. */
function textFormatOf(name: string, start: string): Format {
  if (/\.(csv|tsv|tab)$/i.test(name)) return 'csv';
  if (/\.(eml|mht|mhtml)$/i.test(name)) return 'mail';
  if (/\.html?$/i.test(name)) return 'html';
  const [first = 0, second] = start.split('\n', 2).map((line) => line.trimStart().split('\t').length);
  return /\.txt$/i.test(name) && first > 1 && first === second ? 'csv' : 'text';
}

/** Detects the format from the bytes, since names and media types are often wrong or missing. */
export function formatOf(bytes: Buffer, name = ''): Format {
  const start = bytes.toString('latin1', 0, 1024);
  const kind = KINDS.find(({ signature, entry }) => signature.test(start) && (!entry || bytes.includes(entry)));
  if (!kind) return textFormatOf(name, start);
  if ('format' in kind) return kind.format;
  throw new FileProblem(kind.encrypted ? 'encrypted' : 'unsupported_type', kind.refusal);
}
