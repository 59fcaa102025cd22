import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 24;
const CARD_MARGIN_PX = 12;

/**
 * Keeps the end of a growing list in view until the visitor scrolls away. Scrolling stops at the top of a waiting
 * card, so that the visitor passes its arguments before reaching its buttons. It resumes with each message from the
 * visitor, and when cards open or are all decided.
 */
export function useAutoScroll(
  scroller: RefObject<HTMLElement | null>,
  questionId: string | undefined,
  hasCards: boolean,
) {
  const [scrolledAway, setScrolledAway] = useState(false);
  const resume = useRef(() => {});

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    let following = true;
    let lastScrollTop = 0;
    let skippedCard: Element | null = null;
    const firstCard = () => (hasCards ? box.querySelector('.card') : null);
    const isAtEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;

    function updateScroll() {
      if (!box) return;
      const card = firstCard();
      following ||= !card && isAtEnd();
      if (following && card && card !== skippedCard) {
        box.scrollTop += card.getBoundingClientRect().top - box.getBoundingClientRect().top - CARD_MARGIN_PX;
      } else if (following) box.scrollTop = box.scrollHeight;
      lastScrollTop = box.scrollTop;
      box.classList.toggle('following', following);
      setScrolledAway(!isAtEnd());
    }
    box.onscroll = () => {
      if (Math.abs(box.scrollTop - lastScrollTop) < 1) return;
      following = isAtEnd();
      if (following) skippedCard = firstCard();
      lastScrollTop = box.scrollTop;
      box.classList.toggle('following', following);
      setScrolledAway(!following);
    };
    // What the visitor unfolds or edits may grow tall, and its start should stay in view.
    box.onclick = ({ target }) => {
      if ((target as Element).closest(':not(.reasoning, [open]) > summary, .own > button')) following = false;
    };
    resume.current = () => {
      following = true;
      skippedCard = firstCard();
      updateScroll();
    };
    const observer = new ResizeObserver(updateScroll);
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, [questionId, hasCards]);

  return { scrolledAway, goToEnd: () => resume.current() };
}
