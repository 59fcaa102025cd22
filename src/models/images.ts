import { badRequestReason, ProviderError } from './failure.ts';
import type { Model, ModelMessage, ModelRequest, TextPart } from './model.ts';

const ABOUT_IMAGES = /image|multi-?modal|\bvision/i;

const LEFT_OUT: TextPart = {
  type: 'text',
  text: '[The images of this message could not be given to you. If they matter, say that you cannot see them.]',
};

const hasImages = (message: ModelMessage) => message.role === 'user' && Boolean(message.images?.length);

function withoutImagesBefore(request: ModelRequest, end: number): ModelRequest {
  const messages = request.messages.map(
    (message, index): ModelMessage =>
      message.role === 'user' && index < end && hasImages(message)
        ? { role: 'user', parts: [...message.parts, LEFT_OUT] }
        : message,
  );
  return { ...request, messages };
}

/** `notice` is shown to the visitor if this request gets the answer. */
type Fallback = { request: ModelRequest; notice?: string };
export type Fallbacks = [Fallback, ...Fallback[]];

/** A request, then the same with fewer images. */
export function imageFallbacks(model: Model, request: ModelRequest): Fallbacks {
  const latest = request.messages.findLastIndex(hasImages);
  if (latest < 0) return [{ request }];
  const cause = model.takesImages ? 'did not accept the attached images' : 'does not take images';
  const none = {
    request: withoutImagesBefore(request, latest + 1),
    notice: `${model.label} ${cause}, so it answered without seeing them.`,
  };
  if (!model.takesImages) return [none];
  if (request.messages.findIndex(hasImages) === latest) return [{ request }, none];
  // An old image that the provider cannot decode must not block newer ones.
  const notice = `${model.label} did not accept an earlier image, so it saw only the latest.`;
  return [{ request }, { request: withoutImagesBefore(request, latest), notice }, none];
}

/** Servers refuse images in many ways, and not always with a 400: llama.cpp answers 500, and OpenRouter 404. */
export function mayBeAboutImages(error: unknown): boolean {
  if (badRequestReason(error) !== undefined) return true;
  return error instanceof ProviderError && error.code === 'llm_error' && ABOUT_IMAGES.test(error.explanation);
}
