const Riak = require('basho-riak-client');

// Gives the enclosing suite an official client, as call(method, options). The method is a name or a command
// class. A streamed answer comes as a list.
module.exports = function connect() {
  let client;
  before((done) => { client = new Riak.Client(process.env.RIAK_NODES.split(','), (error) => done(error)); });
  after((done) => client.stop((error) => done(error)));

  return (method, options) => new Promise((resolve, reject) => {
    const pieces = [];
    const answered = (error, reply) => {
      if (error) return reject(new Error(error));
      if (!options.stream) return resolve(reply);
      pieces.push(reply);
      if (reply.done) resolve(pieces);
    };
    if (typeof method === 'string') client[method](options, answered);
    else client.execute(new method(options, answered));
  });
};
