import { policyHash } from './html.ts';

export const STYLE = `
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --well: #f4f5f7; --border: #e2e4e9; --text: #1a1c22;
  --muted: #5d6370; --accent: #4a45d6; --on-accent: #fff; --tint: #ecebfd; --warning: #7a4200; --warning-tint: #fdf3e1 }
@media (prefers-color-scheme: dark) {
  :root { --page: #0f1013; --card: #17181c; --well: #23252b; --border: #34373f; --text: #ecedf1;
    --muted: #a2a7b3; --accent: #a5a6ff; --on-accent: #16163a; --tint: #282950; --warning: #f2bd62; --warning-tint: #33280f }
}
* { box-sizing: border-box; margin: 0; padding: 0 }
body { display: grid; place-items: center; min-height: 100vh; padding: 24px 16px; background: var(--page);
  color: var(--text); font: 15px/1.5 Inter, system-ui, sans-serif; overflow-wrap: anywhere }
main { display: grid; gap: 20px; width: 100%; max-width: 440px; padding: clamp(20px, 6vw, 32px); background: var(--card);
  border: 1px solid var(--border); border-radius: 16px; box-shadow: 0 12px 40px #0000000f }
header { display: grid; justify-items: center; gap: 4px; text-align: center; overflow: hidden }
h1 { font-size: 22px; line-height: 1.3; font-weight: 650; letter-spacing: -0.01em }
h2 { margin-bottom: -8px; font-size: 15px; font-weight: 600 }
.icon { display: grid; place-items: center; width: 64px; height: 64px; margin-bottom: 12px; border-radius: 16px;
  background: var(--tint); color: var(--accent); font-size: 28px; font-weight: 650; object-fit: cover }
.icon.warning, .note { background: var(--warning-tint); color: var(--warning) }
.muted, dt { color: var(--muted) }
.small { font-size: 13px; text-align: center }
.note { padding: 12px 14px; border-radius: 10px; font-size: 14px }
dl { display: grid; gap: 6px; padding: 12px 14px; border-radius: 10px; background: var(--well); font-size: 14px }
dl div { display: flex; justify-content: space-between; gap: 16px }
dt { flex: none }
dd { font-weight: 600; text-align: end; overflow: hidden }
ul { display: grid; gap: 10px; list-style: none }
li { display: flex; align-items: start; gap: 10px }
li svg { flex: none; width: 22px; height: 22px; padding: 4px; border-radius: 50%; background: var(--tint); fill: none;
  stroke: var(--accent); stroke-width: 2.5; stroke-linecap: round; stroke-linejoin: round }
.tag { flex: none; margin-left: auto; padding: 2px 8px; border-radius: 11px; background: var(--tint); color: var(--accent);
  font-size: 12px; font-weight: 600 }
form { display: flex; gap: 12px; margin-top: 4px }
button { flex: 1; min-height: 44px; border: 1px solid var(--border); border-radius: 10px; background: none; color: inherit;
  font: inherit; font-weight: 600; cursor: pointer }
button:hover { background: var(--well) }
button.primary { border-color: transparent; background: var(--accent); color: var(--on-accent) }
button.primary:hover { filter: brightness(1.08) }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px }
`;

export const STYLE_HASH = policyHash(STYLE);
