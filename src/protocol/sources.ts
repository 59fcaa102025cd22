export type SourceKind = 'host' | 'server' | 'app' | 'page' | 'builtin';

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}
