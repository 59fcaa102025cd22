import { useChatContext } from '../chat/context.ts';

/** These stay out of the element's first file. A page translates them like any other string. */
export const ENGLISH = {
  connectionsIntro: 'Connect your own accounts, and the assistant can use them for you.',
  noConnectors: 'Services that you can connect will be listed here.',
  'connection.connected': 'Connected',
  'connection.none': 'Not connected',
  'connection.expired': 'The sign-in has expired',
  'connection.more_access': 'Needs more access',
  connect: 'Connect',
  reconnect: 'Connect again',
  disconnect: 'Disconnect',
  signingIn: 'Finish signing in, in the other window.',
  cancelSignIn: 'Cancel',
  serviceKey: 'Your key for {name}',
  customService: 'Added by an owner of this account: {host}',
  addService: 'Add a service',
  serviceName: 'Name',
  serviceUrl: 'Address of its MCP server',
  serviceTakesKey: 'It takes a key in place of a sign-in',
  addServiceAdvice: 'Everyone in this account can then connect it. Add only a service that you trust.',
  saveService: 'Add',
  removeService: 'Remove',
  confirmRemoveService: 'Remove for everyone?',
  connectionNeeded: 'Connection needed',
  connectService: 'Connect {name}',
  connectAdvice: 'You sign in with your own account. The assistant never sees your password or key.',
  notNow: 'Not now',
};

export const useConnectorContext = useChatContext<keyof typeof ENGLISH>;
