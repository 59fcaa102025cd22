export type SourceKind = 'host' | 'server' | 'app' | 'connector' | 'page' | 'builtin';

export interface Progress {
  progress: number;
  total?: number;
  message?: string;
}
