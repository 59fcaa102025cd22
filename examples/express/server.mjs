import express from 'express';
import { assistant } from './assistant.mjs';

const app = express();

// Stands in for your own sign-in.
app.use((request, _response, next) => {
  request.user = { id: 'user-1', shopId: 'shop-1' };
  next();
});
app.use('/assistant', assistant);
app.use(express.json());

app.get('/', (_request, response) => {
  response.send(`<!doctype html><title>Orders</title><h1>Orders</h1>
<script src="/assistant/turnpike-chat.js" defer></script>
<turnpike-chat session="/assistant/session"></turnpike-chat>`);
});

const server = app.listen(process.env.PORT ?? 3000, '127.0.0.1', () => {
  console.log(`http://127.0.0.1:${server.address().port}`);
});
