// no-riak's tests take the default address. This gives every client that they make the test cluster's instead.
const Riak = require('no-riak');

const Client = Riak.Client;
Riak.Client = function (options) {
  return new Client({ ...options, connectionString: process.env.RIAK_NODES });
};
Riak.Client.prototype = Client.prototype;
