// Wine 8 lacks the socket options behind TCP keep-alive, and Node takes that for a broken connection.
process.binding("tcp_wrap").TCP.prototype.setKeepAlive = () => 0;
