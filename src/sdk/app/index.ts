export { type AppHandler, type AppHandlerOptions, createAppHandler, type SdkServer } from './handler.ts';
export { type RefusalCode, RequestRefused } from './refusal.ts';
export { createVerifier, type Identity, type RequestLike, type VerifierOptions, type Verify } from './verifier.ts';
