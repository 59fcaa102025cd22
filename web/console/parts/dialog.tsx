import type { ComponentChildren } from 'preact';
import { useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { Button, IconButton } from '../../ui/controls.tsx';
import { current } from '../api.ts';
import { editedNames } from './draft.ts';
import { Form } from './form.tsx';

interface DialogProps {
  /** The label of the button that opens the dialog. */
  label: ComponentChildren;
  look?: 'plain' | 'primary' | 'danger' | 'link';
  title: string;
  onClose?(): void;
  children(close: () => void): ComponentChildren;
}

/** A button and the dialog that it opens. The content is mounted only while the dialog is open. */
export function Dialog({ label, look = 'plain', title, onClose, children }: DialogProps) {
  const [open, setOpen] = useState(false);
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  const close = () => dialog.current?.close();
  useLayoutEffect(() => {
    if (!current.expired) dialog.current?.showModal();
  }, [open, current.expired]);
  function closed() {
    // The end of a session closes it. If something was typed, it opens again after signing in.
    const form = dialog.current?.querySelector('form');
    if (current.expired && form && editedNames(form).length > 0) return;
    setOpen(false);
    onClose?.();
  }
  return (
    <>
      <button type="button" class={look === 'link' ? 'link' : `button ${look}`} onClick={() => setOpen(true)}>
        {label}
      </button>
      {open && (
        <dialog ref={dialog} aria-labelledby={id} onClose={closed}>
          <h2 id={id}>{title}</h2>
          {children(close)}
          <IconButton icon="close" label="Close" class="close" onClick={close} />
        </dialog>
      )}
    </>
  );
}

interface ConfirmProps extends Pick<DialogProps, 'look' | 'title'> {
  label: string;
  action(): Promise<unknown>;
  after?(): void;
  /** What will happen. */
  children: ComponentChildren;
  /** What it will happen to. */
  details?: ComponentChildren;
}

export function Confirm({ action, after, children, details, ...dialog }: ConfirmProps) {
  return (
    <Dialog {...dialog}>
      {(close) => (
        <Form
          submit={dialog.label}
          look={dialog.look === 'danger' ? 'danger' : 'primary'}
          extraActions={
            <Button autofocus onClick={close}>
              Cancel
            </Button>
          }
          onSubmit={() => action().then(close).then(after)}
        >
          <p>{children}</p>
          {details}
        </Form>
      )}
    </Dialog>
  );
}
