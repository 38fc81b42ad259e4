const assert = require('assert');
const fs = require('fs');
const { promisify } = require('util');
const Riak = require('basho-riak-client');

describe('the official client on a secured cluster', () => {
  const auth = { user: process.env.RIAK_USER, password: process.env.RIAK_PASSWORD, ca: [fs.readFileSync(process.env.RIAK_CA)] };
  const clients = [];
  afterEach(() => Promise.all(clients.splice(0).map((client) => promisify(client.stop).call(client))));

  async function connect(options) {
    const nodes = process.env.RIAK_NODES.split(',').map((address) => {
      const [remoteAddress, remotePort] = address.split(':');
      return new Riak.Node({ remoteAddress, remotePort: Number(remotePort), ...options });
    });
    const client = await new Promise((resolve, reject) => {
      new Riak.Client(new Riak.Cluster({ nodes, executionAttempts: 1 }), (error, made) => (error ? reject(new Error(error)) : resolve(made)));
    });
    clients.push(client);
    return (method, request) => promisify(client[method]).call(client, request);
  }

  it('logs in over TLS, and writes and reads', async () => {
    const call = await connect({ auth });
    const value = 'x'.repeat(100000);
    for (const key of ['a', 'b', 'c', 'd']) {
      await call('storeValue', { bucket: 'rosters', key, value });
      assert.strictEqual((await call('fetchValue', { bucket: 'rosters', key })).values[0].value.toString(), value);
    }
  });

  it('is held to its grants', async () => {
    const call = await connect({ auth });
    await assert.rejects(call('fetchValue', { bucket: 'other', key: 'a' }), /Permission denied/);
  });

  it('gets nothing with a wrong password, or with none', async () => {
    const read = async (options) => (await connect(options))('fetchValue', { bucket: 'rosters', key: 'a' });
    await assert.rejects(read({ auth: { ...auth, password: 'wrong' } }));
    await assert.rejects(read({}), /STARTTLS/);
  });
});
