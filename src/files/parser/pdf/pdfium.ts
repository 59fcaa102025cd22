// Everything that calls PDFium. Nothing but pages and bitmaps is freed, since the process reads one document.
import { readFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { init } from '@embedpdf/pdfium';
import { FileProblem } from '../../problem.ts';
import { type Box, barChartArea, hasTickBoxes, markRules } from './drawings.ts';
import type { Glyph } from './lines.ts';

const PASSWORD_ERROR = 4;
const [PATH, IMAGE, FORM] = [2, 3, 5];
const [LINK, INK, POPUP, STAMP, WIDGET] = [2, 15, 16, 13, 20];
/** `FPDF_ANNOT` and `FPDF_REVERSE_BYTE_ORDER`: draw annotations, and give RGBA. */
const RENDER_FLAGS = 0x11;
/** A path with more segments than a rounded box has is a drawing. */
const BOX_SEGMENTS = 24;
/** In square points. */
const BULLET_AREA = 60;
const LINE_TO = 0;
/** A line that goes this far both across and up is no part of a box, nor of its border's corner. */
const SLOPE_POINTS = 8;
/** PDFium's code for a hyphen at the end of a line. */
const LINE_END_HYPHEN = 2;

const wasmBinary = readFileSync(createRequire(import.meta.url).resolve('@embedpdf/pdfium/pdfium.wasm'));
const api = await init({ wasmBinary });
api.PDFiumExt_Init();
const { malloc } = api.pdfium.wasmExports;
/** The calls made for each character skip the library's wrappers, which take half the time. */
const direct = api.pdfium.wasmExports as unknown as typeof api;
/** The views are replaced whenever the memory grows. */
const heap = api.pdfium as unknown as { HEAPU8: Uint8Array; HEAPF32: Float32Array; HEAPF64: Float64Array };
const scratch = malloc(32);
const float = (index: number) => heap.HEAPF32[scratch / 4 + index] as number;
const double = (index: number) => heap.HEAPF64[scratch / 8 + index] as number;
const times = <Item>(count: number, item: (index: number) => Item) =>
  Array.from({ length: count }, (_, at) => item(at));

/** Calls a getter twice, as PDFium wants: for the length, then for the text. */
function textFrom(get: (buffer: number, bytes: number) => number): string {
  const bytes = get(0, 0);
  if (bytes <= 2) return '';
  const buffer = malloc(bytes);
  get(buffer, bytes);
  return api.pdfium.UTF16ToString(buffer).replace(/\r\n?/g, '\n').trim();
}

function glyphAt(text: number, index: number): Glyph {
  const code = api.FPDFText_GetUnicode(text, index);
  const isInvalid = code === 0 || code > 0x10ffff;
  const isUnknown = isInvalid || api.FPDFText_HasUnicodeMapError(text, index) === 1;
  direct.FPDFText_GetMatrix(text, index, scratch);
  const radians = Math.atan2(float(1), float(0));
  const [cos, sin] = [Math.cos(radians), Math.sin(radians)];
  const size = Math.abs(api.FPDFText_GetFontSize(text, index) * (float(3) * cos - float(2) * sin)) || 1;
  direct.FPDFText_GetCharOrigin(text, index, scratch, scratch + 8);
  const baseline = double(0) * sin - double(1) * cos;
  direct.FPDFText_GetLooseCharBox(text, index, scratch);
  const [xs, ys] = [
    [float(0) * cos, float(2) * cos],
    [float(1) * sin, float(3) * sin],
  ];
  return {
    char: code === LINE_END_HYPHEN ? '-' : isInvalid ? '\ufffd' : String.fromCodePoint(code),
    isUnknown,
    angle: Math.round((radians * 18) / Math.PI),
    left: Math.min(...xs) + Math.min(...ys),
    right: Math.max(...xs) + Math.max(...ys),
    baseline,
    size,
  };
}

function boxOf(object: number): Box {
  api.FPDFPageObj_GetBounds(object, scratch, scratch + 4, scratch + 8, scratch + 12);
  return { left: float(0), bottom: float(1), right: float(2), top: float(3) };
}

function areaScaleOf(object: number): number {
  api.FPDFPageObj_GetMatrix(object, scratch);
  return Math.abs(float(0) * float(3) - float(1) * float(2));
}

function isDrawing(path: number): boolean {
  const count = api.FPDFPath_CountSegments(path);
  if (count > BOX_SEGMENTS) return true;
  const least = SLOPE_POINTS / Math.sqrt(areaScaleOf(path));
  let [x, y] = [0, 0];
  return times(count, (at) => api.FPDFPath_GetPathSegment(path, at)).some((segment) => {
    api.FPDFPathSegment_GetPoint(segment, scratch, scratch + 4);
    const slope = Math.min(Math.abs(float(0) - x), Math.abs(float(1) - y));
    [x, y] = [float(0), float(1)];
    return slope > least && api.FPDFPathSegment_GetType(segment) === LINE_TO;
  });
}

const pathBoxes = (objects: number[]) => objects.filter((one) => api.FPDFPageObj_GetType(one) === PATH).map(boxOf);

function pictureArea(objects: number[]): number {
  const areas = objects.map((object) => {
    const type = api.FPDFPageObj_GetType(object);
    if (type === FORM) {
      const inner = times(api.FPDFFormObj_CountObjects(object), (at) => api.FPDFFormObj_GetObject(object, at));
      return areaScaleOf(object) * pictureArea(inner);
    }
    if (type !== IMAGE && type !== PATH) return 0;
    const { left, right, top, bottom } = boxOf(object);
    const area = (right - left) * (top - bottom);
    return area > BULLET_AREA && (type === IMAGE || isDrawing(object)) ? area : 0;
  });
  return areas.reduce((sum, area) => sum + area, 0);
}

export interface PageContent {
  glyphs: Glyph[];
  /** Filled form fields and typed notes, which are not part of the page's text. */
  notes: string[];
  /** The share of the page that pictures and drawings cover. Handwriting and stamps count as all of it. */
  pictureShare: number;
  hasTickBoxes: boolean;
  isBlank: boolean;
}

export class Pdf {
  readonly pageCount: number;
  readonly isEncrypted: boolean;
  readonly #document: number;
  readonly #form: number;

  constructor(bytes: Uint8Array) {
    const data = malloc(bytes.length);
    heap.HEAPU8.set(bytes, data);
    this.#document = api.FPDF_LoadMemDocument(data, bytes.length, '');
    if (!this.#document && api.FPDF_GetLastError() === PASSWORD_ERROR) {
      throw new FileProblem('encrypted', 'The PDF needs a password to open. Save a copy without it.');
    }
    if (!this.#document) throw new Error('PDFium cannot open the file.');
    this.#form = api.PDFiumExt_InitFormFillEnvironment(this.#document, api.PDFiumExt_OpenFormFillInfo());
    this.pageCount = api.FPDF_GetPageCount(this.#document);
    this.isEncrypted = api.FPDF_GetSecurityHandlerRevision(this.#document) >= 0;
  }

  get attachmentCount(): number {
    return api.FPDFDoc_GetAttachmentCount(this.#document);
  }

  #withPage<Result>(index: number, use: (page: number, width: number, height: number) => Result): Result {
    const page = api.FPDF_LoadPage(this.#document, index);
    if (!page) throw new Error('PDFium cannot open a page.');
    const result = use(page, api.FPDF_GetPageWidthF(page), api.FPDF_GetPageHeightF(page));
    api.FPDF_ClosePage(page);
    return result;
  }

  #noteOf(annotation: number): string {
    const type = api.FPDFAnnot_GetSubtype(annotation);
    if (type === LINK || type === POPUP) return '';
    if (type !== WIDGET) {
      const note = textFrom((...into) => api.FPDFAnnot_GetStringValue(annotation, 'Contents', ...into));
      return note && `[Note: ${note}]`;
    }
    const field = (get: typeof api.FPDFAnnot_GetFormFieldName) =>
      textFrom((...into) => get(this.#form, annotation, ...into));
    const value = field(api.FPDFAnnot_GetFormFieldValue);
    return (
      value && `${field(api.FPDFAnnot_GetFormFieldAlternateName) || field(api.FPDFAnnot_GetFormFieldName)}: ${value}`
    );
  }

  read(index: number): PageContent {
    return this.#withPage(index, (page, width, height) => {
      const text = api.FPDFText_LoadPage(page);
      // PDFium adds spaces and line ends of its own, which have no place on the page.
      const drawn = times(api.FPDFText_CountChars(text), (at) => at).filter(
        (at) => api.FPDFText_IsGenerated(text, at) !== 1,
      );
      const glyphs = drawn.map((at) => glyphAt(text, at));
      api.FPDFText_ClosePage(text);
      const objects = times(api.FPDFPage_CountObjects(page), (at) => api.FPDFPage_GetObject(page, at));
      const boxes = pathBoxes(objects);
      markRules(glyphs, boxes);
      const annotations = times(api.FPDFPage_GetAnnotCount(page), (at) => api.FPDFPage_GetAnnot(page, at));
      const notes = [...new Set(annotations.map((annotation) => this.#noteOf(annotation)))].filter(Boolean);
      const isMarked = annotations.some((annotation) => [INK, STAMP].includes(api.FPDFAnnot_GetSubtype(annotation)));
      for (const annotation of annotations) api.FPDFPage_CloseAnnot(annotation);
      const pictureShare = isMarked ? 1 : (pictureArea(objects) + barChartArea(boxes)) / (width * height);
      return {
        glyphs,
        notes,
        pictureShare,
        hasTickBoxes: hasTickBoxes(glyphs, boxes),
        isBlank: objects.length === 0 && !isMarked,
      };
    });
  }

  /** Draws a page, `side` pixels long, and lends `use` its pixels. */
  render<Result>(
    index: number,
    side: number,
    use: (rgba: Uint8ClampedArray, width: number, height: number) => Result,
  ): Result {
    return this.#withPage(index, (page, ...points) => {
      const [width = 1, height = 1] = points.map((length) => Math.ceil((length / Math.max(...points)) * side));
      const bitmap = api.FPDFBitmap_Create(width, height, 1);
      api.FPDFBitmap_FillRect(bitmap, 0, 0, width, height, 0xffffffff);
      api.FPDF_RenderPageBitmap(bitmap, page, 0, 0, width, height, 0, RENDER_FLAGS);
      const start = api.FPDFBitmap_GetBuffer(bitmap);
      const result = use(new Uint8ClampedArray(heap.HEAPU8.buffer, start, width * height * 4), width, height);
      api.FPDFBitmap_Destroy(bitmap);
      return result;
    });
  }
}
