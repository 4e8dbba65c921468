// A selector loop on the port in its argument. Each line that it reads names a way to stall.

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;

public class Server {
  static final int STALL_MS = 150;

  // So that a collection has something to do.
  static final int[][] kept = new int[5_000_000][1];

  static void stall(String how) throws Exception {
    switch (how) {
      case "spin" -> {
        long end = System.nanoTime() + STALL_MS * 1_000_000L;
        while (System.nanoTime() < end) Thread.onSpinWait();
      }
      case "sleep" -> Thread.sleep(STALL_MS);
      case "collect" -> System.gc();
      case "future" -> new CompletableFuture<>().completeOnTimeout(0, STALL_MS, TimeUnit.MILLISECONDS).get();
      default -> {}
    }
  }

  public static void main(String[] arguments) throws Exception {
    Selector selector = Selector.open();
    ServerSocketChannel listener = ServerSocketChannel.open();
    listener.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), Integer.parseInt(arguments[0])));
    listener.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
    ByteBuffer buffer = ByteBuffer.allocate(256);
    while (true) {
      selector.select();
      for (SelectionKey key : selector.selectedKeys()) {
        if (key.isAcceptable()) {
          listener.accept().configureBlocking(false).register(selector, SelectionKey.OP_READ);
          continue;
        }
        SocketChannel client = (SocketChannel) key.channel();
        int size = client.read(buffer.clear());
        if (size < 0) client.close();
        if (size <= 0) continue;
        stall(new String(buffer.array(), 0, size).strip());
        client.write(ByteBuffer.wrap("ok\n".getBytes()));
      }
      selector.selectedKeys().clear();
    }
  }
}
