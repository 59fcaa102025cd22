import ignore from 'ignore';
import { isWording } from './wording.ts';

/** Raise this with any change to what is masked, so that the next run reads unchanged files again. */
export const MASKING_REVISION = 2;
/** How much of the line on each side of a value is read to tell whether it is prose. */
const CONTEXT_CHARS = 80;

const SECRET_PATHS = ignore({ allowRelativePaths: true }).add(
  `.env .env.* .env-* .env_* *.env .envrc .dev.vars .turnpike/ host-api-key .ssh/ .gnupg/ .aws/ .azure/ .kube/ .secrets/
  **/.docker/config.json .npmrc .yarnrc.yml .pypirc .netrc _netrc .pgpass .my.cnf .htpasswd .git-credentials .vault-token
  .*_history id_rsa* id_dsa* id_ecdsa* id_ed25519* *.pem *.key *.p8 *.p12 *.pfx *.ppk *.jks *.keystore *.kdbx *.ovpn
  *.secret *.tfstate *.tfstate.* *.tfvars *.tfvars.json kubeconfig auth.json client_secret*.json wp-config.php`.split(
    /\s+/,
  ),
);
/** `secrets.yaml` holds secrets, while `secrets.ts` only handles them. */
const SECRET_DATA =
  /(^|\/)\.?(secrets?|credentials|passwords?)(((\.[\w-]+)?\.(json|ya?ml|toml|ini|txt|csv|xml|properties))?$|\/[^/.]+(\.txt)?$)/i;
const PRIVATE_KEY =
  /-----BEGIN [A-Z ]{0,30}PRIVATE KEY( BLOCK)?-----[^-]{0,200}?[A-Za-z\d+/]{40}|-----\s+Proc-Type: 4,ENC/;

const SECRET_NAME =
  '(?:passw(?:or)?d|passphrase|pwd|[_.-]pass|secret|token|(?:api|app|access|secret|private|signing|encryption|account)[_.-]?key(?:[_.-]?base)?)';
const LITERAL = String.raw`(?![$%{<])[^\s"'\x60]{6,500}(?=["'\x60])`;
/** In each, the first group is kept and the rest of the match is the secret. */
const BY_SHAPE = [
  /(\b(?:sk-|[sr]k_(?:live|test)_|whsec_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|npm_|hf_|shp(?:at|ss)_|SG\.|eyJ))(?=[\w.-]{0,60}\d)[\w.-]{20,}/g,
  /(\b(?:AKIA|ASIA))[A-Z\d]{16}\b/g,
  /(\b(?:Bearer|Basic) )(?=[\w.+/-]{0,60}\d)[\w.+/=-]{16,}/g,
  /(hooks\.slack\.com\/services\/)[\w/]+/g,
  /(:\/\/[^\s:/@"']{0,100}:)(?![$%{<])[^\s/"']{1,200}(?=@)/g,
  /(; ?(?:Password|Pwd|AccountKey)=)(?![$%{])[^\s;"']{4,}/gi,
];
/** These find a value by the name before it, so what they find may also be a label or part of a sentence. */
const BY_NAME = [
  new RegExp(
    String.raw`(${SECRET_NAME}["']?\]?(?:: ?\w{1,12})?[ \t]{0,40}(?:=>|:=|\|\||\?\?|[:=])[ \t]{0,40}["'\x60])${LITERAL}`,
    'gi',
  ),
  // As in `define('DB_PASSWORD', '…')`, or a default in `getenv("API_KEY", "…")`.
  new RegExp(String.raw`(\(\s?["'][\w.-]{0,40}${SECRET_NAME}["'], ?["'])${LITERAL}`, 'gi'),
  new RegExp(String.raw`(<\w{0,40}${SECRET_NAME}>)(?![$%{])[^\s<]{4,500}(?=<\/)`, 'gi'),
];
/** Files whose values may be unquoted. In code, an unquoted value is a variable's name. */
const SETTINGS_FILE =
  /(\.(ya?ml|ini|cfg|conf|cnf|properties|toml|sh|bash|zsh|service|txt|md)|(^|\/)(Dockerfile[^/]*|[^/.]+))$/i;
const ASSIGNED = String.raw`${SECRET_NAME}[ \t]{0,40}[:=][ \t]{0,40}`;
const QUOTED_SETTING = new RegExp(String.raw`(${ASSIGNED}["'])(?![$%{<])[^"'\n]+`, 'gi');
const BARE_SETTING = new RegExp(String.raw`(${ASSIGNED})(?![$%{<*|>\x60"'])\S{4,}`, 'gi');

/** A folder's path ends in a slash. */
export const isSecretPath = (path: string): boolean => SECRET_PATHS.ignores(path) || SECRET_DATA.test(path);

export const holdsPrivateKey = (text: string): boolean => PRIVATE_KEY.test(text);

/** Masks what looks like a credential. The code around it and the line numbers stay as they are. */
export function maskSecrets(path: string, text: string): string {
  const patterns = SETTINGS_FILE.test(path) ? [...BY_NAME, QUOTED_SETTING, BARE_SETTING] : BY_NAME;
  const masked = BY_SHAPE.reduce((result, pattern) => result.replace(pattern, '$1[secret]'), text);
  return patterns.reduce((result, pattern) => maskValues(path, result, pattern), masked);
}

function maskValues(path: string, text: string, pattern: RegExp): string {
  return text.replace(pattern, (found: string, name: string, at: number) => {
    const [start, end] = [at + name.length, at + found.length];
    const before = text.slice(Math.max(at - CONTEXT_CHARS, 0), start);
    const [following = ''] =
      pattern === BARE_SETTING ? text.slice(end, end + CONTEXT_CHARS).split(/[\r\n]|\s[#;]/) : [];
    return isWording(path, before, text.slice(start, end) + following.trimEnd()) ? found : `${name}[secret]`;
  });
}
