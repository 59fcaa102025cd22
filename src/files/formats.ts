import { IMAGE_SIGNATURE } from '../protocol/files.ts';
import { FileProblem } from './problem.ts';

type Format = 'text' | 'pdf' | 'docx' | 'image';

/** `signature` must match the file's first bytes. For a container format, `entry` must also be in the file. */
type Kind = { signature: RegExp; entry?: Buffer } & ({ format: Format } | { refusal: string; encrypted?: true });

// biome-ignore-start lint/suspicious/noControlCharactersInRegex: signatures are binary
const ZIP = /^PK(\x03\x04|\x05\x06)/;
const COMPOUND_FILE = /^\xd0\xcf\x11\xe0/;
const PDF = /^(\xef\xbb\xbf)?\s*%PDF-/;
const OTHER_IMAGE = /^(.{4}ftyp(hei|mif1|avif)|II\*\0|MM\0\*|BM.{4}\0{4})/s;
// biome-ignore-end lint/suspicious/noControlCharactersInRegex: signatures are binary

const zipped = (name: string) => ({ signature: ZIP, entry: Buffer.from(name) });
const compound = (name: string) => ({ signature: COMPOUND_FILE, entry: Buffer.from(name, 'utf16le') });

const AS_DOCX = 'Save it as DOCX or PDF.';
const AS_CSV = 'Save the sheet as "CSV UTF-8".';

/** The first match wins. */
const KINDS: Kind[] = [
  { signature: PDF, format: 'pdf' },
  { signature: IMAGE_SIGNATURE, format: 'image' },
  { signature: OTHER_IMAGE, refusal: 'This is a HEIC, AVIF, TIFF or BMP image. Save it as JPEG or PNG.' },
  { ...zipped('word/document'), format: 'docx' },
  { ...zipped('xl/workbook'), refusal: `This is an Excel workbook. ${AS_CSV}` },
  { ...zipped('ppt/presentation'), refusal: 'This is a PowerPoint presentation. Save it as PDF.' },
  { ...zipped('vnd.oasis.opendocument'), refusal: 'This is an OpenDocument file. Save it as DOCX, PDF or CSV.' },
  { signature: ZIP, refusal: 'This is a ZIP archive, or a document that is incomplete. Attach the files themselves.' },
  {
    ...compound('EncryptedPackage'),
    encrypted: true,
    refusal: 'This Office file is protected by a password. Save a copy without it.',
  },
  { ...compound('WordDocument'), refusal: `This is a Word 97-2003 document (.doc). ${AS_DOCX}` },
  { ...compound('Workbook'), refusal: `This is an Excel 97-2003 workbook (.xls). ${AS_CSV}` },
  { signature: COMPOUND_FILE, refusal: 'This is an Office 97-2003 file or an Outlook message. Save it as PDF.' },
  { signature: /^\{\\rtf/, refusal: `This is a Rich Text document (.rtf). ${AS_DOCX}` },
];

/** Detects the format from the bytes alone, since names and media types are often wrong or missing. */
export function formatOf(bytes: Buffer): Format {
  const start = bytes.toString('latin1', 0, 1024);
  const kind = KINDS.find(({ signature, entry }) => signature.test(start) && (!entry || bytes.includes(entry)));
  if (!kind) return 'text';
  if ('format' in kind) return kind.format;
  throw new FileProblem(kind.encrypted ? 'encrypted' : 'unsupported_type', kind.refusal);
}
