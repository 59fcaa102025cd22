import 'turnpike/app-element';
import 'turnpike/element';

export * from 'turnpike/client';

document.createElement('turnpike-app').reload();
document.createElement('turnpike-chat').reset();
