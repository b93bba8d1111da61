/* Memory that Vulkan exports, on a real card. */
#include "native.h"

#ifdef HAS_VULKAN

#include <stdio.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#define assert_vulkan(call) assert_int_equal((call), VK_SUCCESS)
#define STRUCTURE(name) .sType = VK_STRUCTURE_TYPE_##name

enum { INTS = 4, BYTES = INTS * sizeof(int) };

static struct graphics {
    VkInstance instance;
    VkPhysicalDevice card;
    VkDevice device;
} vulkan;

typedef struct vulkan_buffer {
    VkBuffer handle;
    VkDeviceMemory memory;
    VkDeviceSize allocated;
} vulkan_buffer;

/* Opens the first NVIDIA card that Vulkan lists, by its UUID. */
static hd_device *open_common_card(void) {
    const VkApplicationInfo application = {STRUCTURE(APPLICATION_INFO), .apiVersion = VK_API_VERSION_1_1};
    const VkInstanceCreateInfo info = {STRUCTURE(INSTANCE_CREATE_INFO), .pApplicationInfo = &application};
    if (vkCreateInstance(&info, NULL, &vulkan.instance) != VK_SUCCESS)
        skip_because("Vulkan has no driver");
    VkPhysicalDevice cards[64];
    uint32_t count = COUNT(cards);
    assert_vulkan(vkEnumeratePhysicalDevices(vulkan.instance, &count, cards));
    for (uint32_t i = 0; i < count; i++) {
        VkPhysicalDeviceIDProperties ids = {STRUCTURE(PHYSICAL_DEVICE_ID_PROPERTIES)};
        VkPhysicalDeviceProperties2 all = {STRUCTURE(PHYSICAL_DEVICE_PROPERTIES_2), .pNext = &ids};
        vkGetPhysicalDeviceProperties2(cards[i], &all);
        if (!strstr(all.properties.deviceName, "NVIDIA"))
            continue;
        char selector[64] = "cuda,uuid=";
        for (size_t byte = 0; byte < VK_UUID_SIZE; byte++)
            snprintf(selector + strlen(selector), 3, "%02x", ids.deviceUUID[byte]);
        vulkan.card = cards[i];
        return open_device(selector);
    }
    skip_because("Vulkan has no NVIDIA card");
    return NULL;
}

/* NVIDIA lists first the family of queues that does everything. */
static void create_device(void) {
    const char *const extension = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
    const VkDeviceQueueCreateInfo queue = {STRUCTURE(DEVICE_QUEUE_CREATE_INFO), .queueCount = 1,
                                           .pQueuePriorities = &(float){1}};
    const VkDeviceCreateInfo info = {STRUCTURE(DEVICE_CREATE_INFO), .queueCreateInfoCount = 1,
                                     .pQueueCreateInfos = &queue, .enabledExtensionCount = 1,
                                     .ppEnabledExtensionNames = &extension};
    assert_vulkan(vkCreateDevice(vulkan.card, &info, NULL, &vulkan.device));
}

static uint32_t memory_type(uint32_t allowed, VkMemoryPropertyFlags wanted) {
    VkPhysicalDeviceMemoryProperties memory;
    vkGetPhysicalDeviceMemoryProperties(vulkan.card, &memory);
    for (uint32_t i = 0; i < memory.memoryTypeCount; i++)
        if (allowed >> i & 1 && (memory.memoryTypes[i].propertyFlags & wanted) == wanted)
            return i;
    fail_msg("Vulkan has no memory with the flags %#x", wanted);
    return 0;
}

/* One that is exported lies on the card, and any other can be mapped. */
static vulkan_buffer create_buffer(bool is_exported, bool is_dedicated) {
    const VkExternalMemoryHandleTypeFlags types =
        is_exported ? VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT : 0;
    const VkExternalMemoryBufferCreateInfo external = {STRUCTURE(EXTERNAL_MEMORY_BUFFER_CREATE_INFO),
                                                       .handleTypes = types};
    const VkBufferCreateInfo info = {STRUCTURE(BUFFER_CREATE_INFO), .pNext = &external, .size = BYTES,
                                     .usage =
                                         VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
    vulkan_buffer made = {0};
    VkMemoryRequirements needs;
    assert_vulkan(vkCreateBuffer(vulkan.device, &info, NULL, &made.handle));
    vkGetBufferMemoryRequirements(vulkan.device, made.handle, &needs);
    made.allocated = needs.size;

    const VkMemoryPropertyFlags flags =
        is_exported ? VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT
                    : VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
    const VkMemoryDedicatedAllocateInfo dedicated = {STRUCTURE(MEMORY_DEDICATED_ALLOCATE_INFO),
                                                     .buffer = made.handle};
    const VkExportMemoryAllocateInfo exported = {STRUCTURE(EXPORT_MEMORY_ALLOCATE_INFO),
                                                 .pNext = is_dedicated ? &dedicated : NULL,
                                                 .handleTypes = types};
    const VkMemoryAllocateInfo allocation = {STRUCTURE(MEMORY_ALLOCATE_INFO), .pNext = &exported,
                                             .allocationSize = needs.size,
                                             .memoryTypeIndex = memory_type(needs.memoryTypeBits, flags)};
    assert_vulkan(vkAllocateMemory(vulkan.device, &allocation, NULL, &made.memory));
    assert_vulkan(vkBindBufferMemory(vulkan.device, made.handle, made.memory, 0));
    return made;
}

static void destroy_buffer(vulkan_buffer buffer) {
    vkDestroyBuffer(vulkan.device, buffer.handle, NULL);
    vkFreeMemory(vulkan.device, buffer.memory, NULL);
}

static int export_descriptor(vulkan_buffer buffer) {
    const VkMemoryGetFdInfoKHR info = {STRUCTURE(MEMORY_GET_FD_INFO_KHR), .memory = buffer.memory,
                                       .handleType = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT};
    const PFN_vkGetMemoryFdKHR get =
        (PFN_vkGetMemoryFdKHR)vkGetDeviceProcAddr(vulkan.device, "vkGetMemoryFdKHR");
    int descriptor = -1;
    assert_vulkan(get(vulkan.device, &info, &descriptor));
    return descriptor;
}

static void copy_and_wait(vulkan_buffer to, vulkan_buffer from) {
    VkCommandBufferAllocateInfo allocation = {STRUCTURE(COMMAND_BUFFER_ALLOCATE_INFO),
                                              .commandBufferCount = 1};
    const VkMemoryBarrier flush = {STRUCTURE(MEMORY_BARRIER), .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
    VkCommandBuffer commands = NULL;
    VkQueue queue = NULL;
    assert_vulkan(vkCreateCommandPool(vulkan.device,
                                      &(VkCommandPoolCreateInfo){STRUCTURE(COMMAND_POOL_CREATE_INFO)}, NULL,
                                      &allocation.commandPool));
    assert_vulkan(vkAllocateCommandBuffers(vulkan.device, &allocation, &commands));
    assert_vulkan(
        vkBeginCommandBuffer(commands, &(VkCommandBufferBeginInfo){STRUCTURE(COMMAND_BUFFER_BEGIN_INFO)}));
    vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &(VkBufferCopy){.size = BYTES});
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &flush,
                         0, NULL, 0, NULL);
    assert_vulkan(vkEndCommandBuffer(commands));
    vkGetDeviceQueue(vulkan.device, 0, 0, &queue);
    const VkSubmitInfo work = {STRUCTURE(SUBMIT_INFO), .commandBufferCount = 1, .pCommandBuffers = &commands};
    assert_vulkan(vkQueueSubmit(queue, 1, &work, VK_NULL_HANDLE));
    assert_vulkan(vkQueueWaitIdle(queue));
    vkDestroyCommandPool(vulkan.device, allocation.commandPool, NULL);
}

static void check_round_trip(hd_device *card, bool is_dedicated) {
    const vulkan_buffer shared = create_buffer(true, is_dedicated), stage = create_buffer(false, false);
    void *values = NULL;
    assert_vulkan(vkMapMemory(vulkan.device, stage.memory, 0, BYTES, 0, &values));
    memcpy(values, (int[INTS]){10, 20, 30, 40}, BYTES);
    copy_and_wait(shared, stage);

    const hd_cuda_external_desc desc = {.handle_type = HD_CUDA_HANDLE_OPAQUE_FD,
                                        .fd = export_descriptor(shared),
                                        .bytes = shared.allocated,
                                        .offset = sizeof(int),
                                        .type = HD_TYPE(int),
                                        .size = HD_DIM(2),
                                        .dedicated = is_dedicated};
    hd_view view;
    assert_ok(hd_cuda_import_external(card, &desc, &view));
    assert_int_equal(close(desc.fd), 0);
    assert_ok(HD_LAUNCH(hd_device_stream(card), load_on(card, "basics.c", "increment"), HD_RANGE(2), view));
    assert_ints(view, 21, 31);
    HD_RELEASE(view.buffer);

    copy_and_wait(stage, shared);
    assert_memory_equal(values, ((int[INTS]){10, 21, 31, 40}), BYTES);
    destroy_buffer(shared);
    destroy_buffer(stage);
}

TEST(a_kernel_reads_and_writes_a_buffer_of_vulkan) {
    if (is_interpreted())
        skip_because("it needs a real card");
    hd_device *card = open_common_card();
    create_device();
    check_round_trip(card, false);
    check_round_trip(card, true);
    vkDestroyDevice(vulkan.device, NULL);
    vkDestroyInstance(vulkan.instance, NULL);
}

#else

TEST(a_kernel_reads_and_writes_a_buffer_of_vulkan) {
    skip_because("Vulkan's headers and loader were not found");
}

#endif

int main(void) {
    const struct CMUnitTest tests[] = {CASE(a_kernel_reads_and_writes_a_buffer_of_vulkan)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
