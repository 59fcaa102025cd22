import type { ComponentChildren, ComponentProps } from 'preact';
import { Icon, type IconName } from './icon.tsx';

type ButtonProps = ComponentProps<'button'> & { look?: 'plain' | 'primary' | 'quiet' | 'danger' };

export function Button({ look = 'plain', class: more = '', ...props }: ButtonProps) {
  return <button type="button" class={`button ${look} ${more}`} {...props} />;
}

export function IconButton({
  icon,
  label,
  class: more = '',
  ...props
}: ButtonProps & { icon: IconName; label: string }) {
  return (
    <Button look="quiet" class={`square ${more}`} aria-label={label} title={label} {...props}>
      <Icon name={icon} />
    </Button>
  );
}

interface CalloutProps {
  tone?: 'info' | 'warning' | 'danger';
  icon?: IconName;
  action?: ComponentChildren;
  children: ComponentChildren;
}

export function Callout({
  tone = 'info',
  icon = tone === 'info' ? 'info' : 'warning',
  action,
  children,
}: CalloutProps) {
  return (
    <div class={`callout ${tone}`}>
      <Icon name={icon} />
      <span role={tone === 'danger' ? 'alert' : undefined}>{children}</span>
      {action}
    </div>
  );
}

/** Whether a key belongs to an input method's composition. Safari reports that only by the key code. */
export const isComposing = (event: KeyboardEvent): boolean => event.isComposing || event.keyCode === 229;

/** Preact's types lack `defaultSelected`, and `selected` would undo the visitor's choice at each render. */
export const defaultSelectedProp = (defaultSelected: boolean): object => ({ defaultSelected });
