import type { RefObject } from 'preact';
import { useLayoutEffect, useRef, useState } from 'preact/hooks';

const NEAR_END_PX = 24;
const CARD_MARGIN_PX = 12;

/**
 * Keeps the end of a growing list in view until the visitor scrolls away. It halts at the top of a waiting card,
 * so that the buttons of a long one are reached by way of its arguments. It resumes with each question,
 * and when cards open or are all decided.
 */
export function useFollowing(
  scroller: RefObject<HTMLElement | null>,
  questionId: string | undefined,
  hasCards: boolean,
) {
  const [away, setAway] = useState(false);
  const resume = useRef(() => {});

  useLayoutEffect(() => {
    const box = scroller.current;
    if (!box?.firstElementChild) return;
    let following = true;
    let placedAt = 0;
    let passed: Element | null = null;
    const firstCard = () => (hasCards ? box.querySelector('.card') : null);
    const isAtEnd = () => box.scrollHeight - box.scrollTop - box.clientHeight < NEAR_END_PX;

    function place() {
      if (!box) return;
      const card = firstCard();
      if (following && card && card !== passed) {
        box.scrollTop += card.getBoundingClientRect().top - box.getBoundingClientRect().top - CARD_MARGIN_PX;
      } else if (following) box.scrollTop = box.scrollHeight;
      placedAt = box.scrollTop;
      box.classList.toggle('following', following);
      setAway(!isAtEnd());
    }
    box.onscroll = () => {
      if (Math.abs(box.scrollTop - placedAt) < 1) return;
      following = isAtEnd();
      if (following) passed = firstCard();
      placedAt = box.scrollTop;
      box.classList.toggle('following', following);
      setAway(!following);
    };
    resume.current = () => {
      following = true;
      passed = firstCard();
      place();
    };
    const observer = new ResizeObserver(place);
    observer.observe(box);
    observer.observe(box.firstElementChild);
    return () => observer.disconnect();
  }, [questionId, hasCards]);

  return { away, goToEnd: () => resume.current() };
}
