/** The styles of code that loads after its element. The function adds them, once, to the shadow root around a node. */
export function lateStyles(...styles: string[]): (node: Node) => void {
  let sheet: CSSStyleSheet | undefined;
  return (node) => {
    if (!sheet) {
      sheet = new CSSStyleSheet();
      sheet.replaceSync(styles.join(''));
    }
    const { adoptedStyleSheets } = node.getRootNode() as ShadowRoot;
    if (!adoptedStyleSheets.includes(sheet)) adoptedStyleSheets.push(sheet);
  };
}
