import { Lexer, type Token } from 'marked';

export const lex = (source: string): Token[] => Lexer.lex(source, { gfm: true, breaks: true });
