package flinksql.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.InetSocketAddress;
import java.security.MessageDigest;
import java.util.UUID;
import org.apache.flink.shaded.netty4.io.netty.buffer.Unpooled;
import org.apache.flink.shaded.netty4.io.netty.channel.Channel;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelHandlerContext;
import org.apache.flink.shaded.netty4.io.netty.channel.ChannelInboundHandlerAdapter;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.DefaultFullHttpResponse;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.FullHttpResponse;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpRequest;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpResponseStatus;
import org.apache.flink.shaded.netty4.io.netty.handler.codec.http.HttpVersion;
import org.apache.flink.shaded.netty4.io.netty.util.ReferenceCountUtil;

/**
 * Lets a request through only if its path starts with one of two random names, which it then takes
 * off. A path serves where a cookie would not: browsers send cookies to every port of a host.
 */
final class RestGate extends ChannelInboundHandlerAdapter {
  /** Admits whoever has it, so it is written only into the cluster's folder. */
  static final String KEY = UUID.randomUUID().toString();

  /**
   * Gets printed and stored, so it admits only the cluster's own user. It is still needed, as any
   * web page can send requests through that user's browser.
   */
  static final String LINK = UUID.randomUUID().toString();

  private static final String REFUSAL =
      "This Flink cluster answers only the user who started it. Open the job's webUrl as that"
          + " user, or the file web-ui.html beside the job's outputFile.\n";

  private boolean admitted;

  @Override
  public void channelRead(ChannelHandlerContext context, Object message) {
    if (message instanceof HttpRequest) {
      admitted = admit((HttpRequest) message, context.channel());
      if (!admitted) {
        context.writeAndFlush(refusal());
      }
    }
    if (admitted) {
      context.fireChannelRead(message);
    } else {
      ReferenceCountUtil.release(message);
    }
  }

  private static boolean admit(HttpRequest request, Channel channel) {
    String[] parts = request.uri().split("/", 3);
    if (parts.length < 3) {
      return false;
    }
    request.setUri("/" + parts[2]);
    return matches(parts[1], KEY)
        || matches(parts[1], LINK)
            && Peers.isThisUser(
                (InetSocketAddress) channel.remoteAddress(),
                (InetSocketAddress) channel.localAddress());
  }

  private static boolean matches(String given, String expected) {
    return MessageDigest.isEqual(given.getBytes(UTF_8), expected.getBytes(UTF_8));
  }

  private static FullHttpResponse refusal() {
    FullHttpResponse response =
        new DefaultFullHttpResponse(
            HttpVersion.HTTP_1_1,
            HttpResponseStatus.FORBIDDEN,
            Unpooled.copiedBuffer(REFUSAL, UTF_8));
    response.headers().set("Content-Type", "text/plain; charset=utf-8");
    response.headers().set("Content-Length", response.content().readableBytes());
    return response;
  }
}
