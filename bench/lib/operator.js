/** Signs in to the console. Resolves to a function that gets one of the operator's routes. */
export async function asOperator({ url, hostKey }) {
  const { headers } = await fetch(`${url}/console/session`, {
    method: 'POST',
    body: JSON.stringify({ host_key: hostKey }),
    headers: { 'content-type': 'application/json' },
  });
  const [cookie] = headers.get('set-cookie').split(';');
  return (path) => fetch(`${url}/console/operator/api/v1${path}`, { headers: { cookie } });
}
