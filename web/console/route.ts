import { useEffect, useState } from 'preact/hooks';
import { type Query, withQuery } from './api.ts';

export interface Route {
  parts: string[];
  query: Record<string, string>;
}

/** The route is in the URL's fragment. Parsing it as a URL removes any ".." that could redirect an API request. */
function readRoute(): Route {
  try {
    const { pathname, searchParams } = new URL(location.hash.slice(1), 'http://console');
    return {
      parts: pathname.split('/').filter(Boolean).map(decodeURIComponent),
      query: Object.fromEntries(searchParams),
    };
  } catch {
    return { parts: [], query: {} };
  }
}

export function useRoute(): Route {
  const [route, setRoute] = useState(readRoute);
  useEffect(() => {
    const update = () => setRoute(readRoute());
    addEventListener('hashchange', update);
    update();
    return () => removeEventListener('hashchange', update);
  }, []);
  return route;
}

/** Filters live in the address, so that a view can be reloaded and shared. */
export function setQuery(changes: Query): void {
  const [place = ''] = location.hash.split('?');
  location.replace(withQuery(place || '#/', { ...readRoute().query, ...changes }));
}
